// Draws a plane in colours, with its axes and its scale.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/axis.hpp"
#include "analysis/plots.hpp"
#include "base/fail.hpp"

namespace kindling::detail::svg {
namespace {

/// Odd, so that one is the middle.
constexpr int shades = 65;

class ColourScale {
 public:
  ColourScale(const std::vector<double>& values, Scale scale) : axis_{INFINITY, -INFINITY, scale} {
    for (const double value : values) {
      if (!has_colour(value)) continue;
      axis_.start = std::min(axis_.start, value);
      axis_.end = std::max(axis_.end, value);
    }
    has_both_signs_ = axis_.start < 0 && axis_.end > 0;
    if (!has_both_signs_) return;
    axis_.end = std::max(-axis_.start, axis_.end);
    axis_.start = -axis_.end;
  }

  bool has_colour(double value) const {
    return std::isfinite(value) && (axis_.scale == Scale::linear || value > 0);
  }

  std::optional<int> shade_of(double value) const {
    if (!has_colour(value)) return std::nullopt;
    return std::min(static_cast<int>(axis_.place(value) * shades), shades - 1);
  }

  /// Blue to red with white for zero, or else ever darker.
  std::string colour_of(std::optional<int> shade) const {
    constexpr double diverging[3][3] = {{33, 102, 172}, {247, 247, 247}, {178, 24, 43}};
    constexpr double sequential[3][3] = {{255, 250, 200}, {60, 170, 180}, {20, 35, 110}};
    if (!shade) return "#000";
    const auto& stops = has_both_signs_ ? diverging : sequential;
    const double place = 2 * *shade / (shades - 1.0);
    const int from = place < 1 ? 0 : 1;
    const auto channel = [&](int c) {
      return std::lround(std::lerp(stops[from][c], stops[from + 1][c], place - from));
    };
    return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
  }

  std::string legend(const Frame& frame) const {
    if (axis_.start > axis_.end) return "";
    std::string text = "<g shape-rendering=\"crispEdges\">\n";
    const double step = frame.height / shades;
    for (int shade = 0; shade < shades; ++shade) {
      text += rectangle({frame.left, frame.bottom() - (shade + 1) * step, frame.width, step},
                        colour_of(axis_.start < axis_.end ? shade : shades / 2));
    }
    return text + "</g>\n" + outline(frame) + ticks(axis_, frame, Edge::right);
  }

 private:
  Axis axis_;
  bool has_both_signs_ = false;
};

/// One path for each colour, with a stroke for each run of it in a row.
std::string cells(const HeatMap& map, const std::vector<double>& values, const ColourScale& scale,
                  const Frame& frame) {
  const std::int64_t columns = map.across.cells;
  std::map<std::optional<int>, std::string> strokes;
  for (std::int64_t first = 0, end = 0; first < std::ssize(values); first = end) {
    const auto shade = scale.shade_of(values[first]);
    for (end = first + 1; end % columns != 0 && scale.shade_of(values[end]) == shade;) ++end;
    strokes[shade] += fmt::format("M{} {}h{}", first % columns, first / columns, end - first);
  }
  std::string text = fmt::format(
      "<g class=\"cells\" shape-rendering=\"crispEdges\" transform=\"translate({:g} {:g}) "
      "scale({:g} {:g}) translate(0 .5)\">\n",
      frame.left, frame.top, frame.width / static_cast<double>(columns),
      frame.height / static_cast<double>(map.down.cells));
  for (const auto& [shade, path] : strokes)
    text += fmt::format("<path stroke=\"{}\" d=\"{}\"/>\n", scale.colour_of(shade), path);
  return text + "</g>\n";
}

/// An index stands at the middle of its element, and the first row at the top.
std::string index_axis(const HeatMap::Side& side, const Frame& frame, Edge edge) {
  if (!side.dimension) return "";
  const std::string title = concat("dimension ", *side.dimension);
  const double first = static_cast<double>(side.start) - 0.5;
  const double last = first + static_cast<double>(side.extent);
  if (edge == Edge::bottom) {
    return ticks({first, last, Scale::linear, true}, frame, edge) +
           caption(frame.left + frame.width / 2, frame.bottom() + 34, title, "middle");
  }
  const double labels = 7.5 * std::min(std::ceil(std::log10(last + 1)), 8.0);
  return ticks({last, first, Scale::linear, true}, frame, edge) +
         upright_caption(frame.left - 16 - labels, frame.top + frame.height / 2, title);
}

}  // namespace

std::string heat_map(const HeatMap& map, DType dtype, const Frame& room, Scale colours) {
  constexpr double narrowest = 16;
  if (map.values.empty()) return "";
  std::vector<double> values(map.values.size());
  std::ranges::transform(map.values, values.begin(), [&](std::complex<double> value) {
    return colours == Scale::linear ? value.real() : std::abs(value);
  });
  const ColourScale scale(values, colours);

  const auto wide = static_cast<double>(map.across.extent);
  const auto tall = static_cast<double>(map.down.extent);
  const double unit = std::min(room.width / wide, room.height / tall);
  const Frame frame{room.left, room.top, std::max(wide * unit, narrowest),
                    std::max(tall * unit, narrowest)};

  std::string title = concat('[', map.slice, ']');
  if (colours == Scale::logarithmic) title += ", magnitude";
  if (colours == Scale::linear && is_complex(dtype)) title += ", real part";
  if (map.down.dimension && std::min(wide, tall) * unit < narrowest) title += ", stretched";
  if (!std::ranges::all_of(values, [&](double value) { return scale.has_colour(value); }))
    title += colours == Scale::linear ? ", black if not finite" : ", black if 0 or not finite";
  return caption(frame.left, frame.top - 8, title) + cells(map, values, scale, frame) +
         outline(frame) + index_axis(map.across, frame, Edge::bottom) +
         index_axis(map.down, frame, Edge::left) +
         scale.legend({frame.right() + 28, room.top, 12, room.height});
}

}  // namespace kindling::detail::svg
