// Chooses ticks whose labels do not touch, and draws them.

#include "analysis/axis.hpp"

#include <algorithm>
#include <cmath>

#include "base/display.hpp"
#include "base/text.hpp"

namespace kindling::detail::svg {
namespace {

using Values = std::vector<double>;
using Labels = std::vector<std::string>;

constexpr double most_ticks = 9;
constexpr double round_factors[] = {1, 2, 5};

Values multiples(double low, double high, double step) {
  Values values;
  const double first = std::ceil(low / step);
  for (int i = 0; i <= most_ticks && (first + i) * step <= high; ++i)
    values.push_back((first + i) * step);
  return values;
}

/// Sets of round values, from the finest to the coarsest.
std::vector<Values> linear_choices(double low, double high, bool are_whole) {
  const double finest = std::max({(high / 2 - low / 2) / (most_ticks / 2),
                                  std::max(-low, high) * 0x1p-50, are_whole ? 1 : 1e-300});
  std::vector<Values> choices;
  for (const double decade : {0, 1, 2}) {
    for (const double factor : round_factors) {
      const double step = factor * std::pow(10, std::floor(std::log10(finest)) + decade);
      if (step >= finest && std::isfinite(step)) choices.push_back(multiples(low, high, step));
    }
  }
  return choices;
}

std::vector<Values> logarithmic_choices(double low, double high) {
  if (high / low < 10) return linear_choices(low, high, false);
  std::vector<Values> choices = linear_choices(std::log10(low), std::log10(high), true);
  for (Values& exponents : choices) {
    for (double& each : exponents) each = std::pow(10, each);
  }
  if (high / low > 1000) return choices;
  Values& finest = *choices.emplace(choices.begin());
  for (const double decade : {0, 1, 2, 3, 4}) {
    for (const double factor : round_factors) {
      const double value = factor * std::pow(10, std::floor(std::log10(low)) + decade);
      if (low <= value && value <= high) finest.push_back(value);
    }
  }
  return choices;
}

/// With as many digits as tell them apart.
Labels labels_of(const Values& values) {
  for (int digits = 6;; ++digits) {
    Labels labels;
    for (const double value : values) labels.push_back(number_text(value + 0.0, digits));
    const bool are_exact =
        std::ranges::equal(values, labels, [&](double value, const std::string& label) {
          return parse_number<double>(label) == parse_number<double>(number_text(value, 14));
        });
    if (digits == 17 || (are_exact && std::ranges::adjacent_find(labels) == labels.end()))
      return labels;
  }
}

Values round_values(const Axis& axis, const Frame& frame, Edge edge) {
  const auto [low, high] = std::minmax(axis.start, axis.end);
  const auto fit = [&](const Values& values) {
    const Labels labels = labels_of(values);
    for (std::size_t i = 1; i < values.size(); ++i) {
      const double apart = std::abs(axis.place(values[i]) - axis.place(values[i - 1]));
      const auto letters = static_cast<double>(labels[i].size() + labels[i - 1].size());
      if (edge == Edge::bottom ? apart * frame.width < 3.8 * letters + 16
                               : apart * frame.height < 24)
        return false;
    }
    return !values.empty();
  };
  const auto choices = axis.scale == Scale::linear ? linear_choices(low, high, axis.has_whole_ticks)
                                                   : logarithmic_choices(low, high);
  const auto chosen = std::ranges::find_if(choices, fit);
  if (low < high && chosen != choices.end()) return *chosen;
  return {axis.has_whole_ticks ? std::ceil(low) : low};
}

}  // namespace

double Axis::place(double value) const {
  // Halved, so that the widest range of doubles does not overflow.
  const auto along = [&](double x) { return scale == Scale::linear ? x / 2 : std::log(x); };
  const double span = along(end) - along(start);
  return span == 0 ? 0.5 : std::clamp((along(value) - along(start)) / span, 0.0, 1.0);
}

std::string ticks(const Axis& axis, const Frame& frame, Edge edge) {
  constexpr double length = 4;
  const Values values = round_values(axis, frame, edge);
  const Labels labels = labels_of(values);
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = frame.left + frame.width * axis.place(values[i]);
    const double y = frame.bottom() - frame.height * axis.place(values[i]);
    if (edge == Edge::bottom) {
      text +=
          line(x, frame.bottom(), 0, length) + caption(x, frame.bottom() + 17, labels[i], "middle");
    } else if (edge == Edge::left) {
      text += line(frame.left, y, -length, 0) + caption(frame.left - 7, y + 4, labels[i], "end");
    } else {
      text += line(frame.right(), y, length, 0) + caption(frame.right() + 7, y + 4, labels[i]);
    }
  }
  return text;
}

}  // namespace kindling::detail::svg
