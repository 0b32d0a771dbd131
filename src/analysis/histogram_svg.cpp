// Draws a histogram, and the counts that were expected.

#include <algorithm>

#include "analysis/axis.hpp"
#include "analysis/plots.hpp"
#include "base/fail.hpp"

namespace kindling::detail::svg {

std::string histogram(const Statistics& numbers, const std::vector<double>& expected,
                      const Frame& frame, Scale counts) {
  constexpr const char* bar_colour = "#7ba7cf";
  constexpr const char* expected_colour = "#c2410c";
  if (numbers.counts.empty())
    return caption(frame.left, frame.top + frame.height / 2, "no finite values");
  auto tallest = static_cast<double>(std::ranges::max(numbers.counts));
  for (const double count : expected) tallest = std::max(tallest, count);
  const Axis values{numbers.edges.front(), numbers.edges.back(), numbers.scale,
                    numbers.least.is_integral()};
  const Axis heights = counts == Scale::linear ? Axis{0, tallest * 1.05, counts, true}
                                               : Axis{0.6, std::max(tallest * 2, 12.0), counts};
  const auto y_of = [&](double count) {
    return frame.bottom() - frame.height * heights.place(std::max(count, 0.0));
  };
  const double bin_width = frame.width / static_cast<double>(numbers.counts.size());
  std::string text;
  std::string curve;
  for (std::size_t bin = 0; bin < numbers.counts.size(); ++bin) {
    const double x = frame.left + bin_width * static_cast<double>(bin);
    const double y = y_of(static_cast<double>(numbers.counts[bin]));
    text += rectangle({x + 0.5, y, bin_width - 1, frame.bottom() - y}, bar_colour);
    if (!expected.empty()) curve += concat(x + bin_width / 2, ',', y_of(expected[bin]), ' ');
  }
  text += outline(frame) + ticks(values, frame, Edge::bottom) + ticks(heights, frame, Edge::left) +
          caption(frame.left + frame.width / 2, frame.bottom() + 34, "value", "middle") +
          upright_caption(frame.left - 66, frame.top + frame.height / 2, "count");
  if (curve.empty()) return text;
  const double legend = frame.right() - 80;
  return concat(text, "<polyline points=\"", curve, "\" fill=\"none\" stroke-width=\"2\" stroke=\"",
                expected_colour, "\"/>\n",
                rectangle({legend, frame.top - 13, 18, 2}, expected_colour),
                caption(legend + 24, frame.top - 8, "expected"));
}

}  // namespace kindling::detail::svg
