// An inspection as a picture: a histogram and a heat map for each dataset.

#include <fmt/format.h>

#include <cmath>

#include "analysis/inspection.hpp"
#include "base/display.hpp"
#include "base/fail.hpp"

namespace kindling::detail {
namespace {

// One row of the picture: a title, a histogram on the left, a heat map and its scale on the right.
constexpr double page_width = 900;
constexpr double row_height = 290;
constexpr double top = 56;
constexpr double height = 190;
constexpr double histogram_left = 80;
constexpr double histogram_width = 440;
constexpr double map_left = 590;
constexpr const char* bar_colour = "#7ba7cf";
constexpr const char* expected_colour = "#c2410c";

std::string caption(double x, double y, std::string_view text, const char* anchor = "start",
                    const char* more = "") {
  return fmt::format(R"(<text x="{:g}" y="{:g}" text-anchor="{}"{}>{}</text>)"
                     "\n",
                     x, y, anchor, more, xml_escaped(text));
}

std::string rectangle(double x, double y, double width, double tall, std::string_view colour) {
  return fmt::format(R"(<rect x="{:g}" y="{:g}" width="{:g}" height="{:g}" fill="{}"/>)"
                     "\n",
                     x, y, width, tall, colour);
}

/// From blue through white to red, for a place in [0, 1].
std::string colour_at(double place) {
  if (!std::isfinite(place)) return "#000";
  constexpr double stops[3][3] = {{33, 102, 172}, {247, 247, 247}, {178, 24, 43}};
  const int from = place < 0.5 ? 0 : 1;
  const auto channel = [&](int c) {
    return std::lround(std::lerp(stops[from][c], stops[from + 1][c], 2 * place - from));
  };
  return fmt::format("rgb({},{},{})", channel(0), channel(1), channel(2));
}

std::string histogram(const Inspection& found) {
  const auto& counts = found.statistics.counts;
  const auto& edges = found.statistics.edges;
  if (counts.empty()) return caption(histogram_left, top + height / 2, "no finite values");
  auto tallest = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  for (const double expected : found.expected) tallest = std::max(tallest, expected);
  const double bin_width = histogram_width / static_cast<double>(counts.size());
  const auto y_of = [&](double count) { return top + height * (1 - count / tallest); };
  std::string svg;
  std::string curve;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const double x = histogram_left + bin_width * static_cast<double>(bin);
    const double y = y_of(static_cast<double>(counts[bin]));
    svg += rectangle(x + 0.5, y, bin_width - 1, top + height - y, bar_colour);
    if (!found.expected.empty())
      curve += concat(x + bin_width / 2, ',', y_of(found.expected[bin]), ' ');
  }
  svg += fmt::format(R"(<path d="M{:g} {:g}v{:g}h{:g}" fill="none" stroke="#444"/>)"
                     "\n",
                     histogram_left, top, height, histogram_width);
  for (const double part : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    if (edges.front() == edges.back() && part != 0.5) continue;
    svg += caption(histogram_left + part * histogram_width, top + height + 16,
                   number_text(std::lerp(edges.front(), edges.back(), part), 3), "middle");
  }
  svg += caption(histogram_left - 6, top + 9, number_text(tallest, 3), "end") +
         caption(histogram_left - 6, top + height, "0", "end") +
         caption(histogram_left - 6, top + height / 2, "count", "end");
  if (curve.empty()) return svg;
  const double legend = histogram_left + histogram_width - 76;
  return concat(svg, "<polyline points=\"", curve, "\" fill=\"none\" stroke-width=\"2\" stroke=\"",
                expected_colour, "\"/>\n", rectangle(legend, top - 15, 18, 2, expected_colour),
                caption(legend + 24, top - 10, "expected"));
}

std::string heat_map(const HeatMap& map) {
  if (map.values.empty()) return "";
  double least = INFINITY;
  double greatest = -INFINITY;
  for (const double value : map.values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  if (least < 0 && greatest > 0)
    least = -(greatest = std::max(-least, greatest));  // white means zero
  const double cell_width = height / static_cast<double>(map.columns);
  const double cell_height =
      std::min(height / static_cast<double>(map.rows), std::max(cell_width, 24.0));
  std::string svg = caption(map_left, top - 10, concat('[', map.slice, ']')) +
                    "<g shape-rendering=\"crispEdges\">\n";
  for (std::int64_t row = 0; row < map.rows; ++row) {
    for (std::int64_t column = 0; column < map.columns; ++column) {
      const double value = map.values[row * map.columns + column];
      const double place = value == least && value == greatest
                               ? 0.5
                               : (value / 2 - least / 2) / (greatest / 2 - least / 2);
      svg += rectangle(map_left + static_cast<double>(column) * cell_width,
                       top + static_cast<double>(row) * cell_height, cell_width, cell_height,
                       colour_at(place));
    }
  }
  constexpr int shades = 38;
  const double scale_left = map_left + height + 12;
  for (int shade = 0; least < greatest && shade < shades; ++shade) {
    svg += rectangle(scale_left, top + shade * height / shades, 12, height / shades,
                     colour_at(1 - shade / (shades - 1.0)));
  }
  svg += "</g>\n";
  if (least == greatest) return svg + caption(scale_left, top + 9, "all " + number_text(least, 3));
  if (least > greatest) return svg;
  return svg + caption(scale_left + 17, top + 9, number_text(greatest, 3)) +
         caption(scale_left + 17, top + height, number_text(least, 3));
}

std::string picture_row(const Inspection& found) {
  const Statistics& numbers = found.statistics;
  const std::string facts =
      concat(found.dtype, ' ', found.sizes,
             numbers.finite > 0 ? concat(", mean ", number_text(numbers.mean, 3), ", std ",
                                         number_text(numbers.deviation, 3))
                                : "",
             numbers.nans + numbers.infinities > 0
                 ? concat(", ", numbers.nans, " NaN, ", numbers.infinities, " inf")
                 : "");
  return caption(20, 24, found.name, "start", R"( font-size="15" font-weight="bold")") +
         caption(20, 42, facts) + histogram(found) + heat_map(found.heat_map);
}

}  // namespace

std::string inspection_svg(const InspectedFile& file) {
  const std::size_t rows = std::min(file.datasets.size(), most_plotted);
  const double page_height = row_height * static_cast<double>(rows) + 24;
  std::string svg =
      concat("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"", page_width, "\" height=\"",
             page_height, "\" viewBox=\"0 0 ", page_width, ' ', page_height,
             "\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n",
             rectangle(0, 0, page_width, page_height, "#fff"));
  for (std::size_t row = 0; row < rows; ++row) {
    svg += concat("<g transform=\"translate(0 ", row_height * static_cast<double>(row), ")\">\n",
                  picture_row(file.datasets[row]), "</g>\n");
  }
  const std::string cut = rows < file.datasets.size()
                              ? concat(": the first ", rows, " of ", file.datasets.size(),
                                       " tensors; name a tensor or group for others")
                              : "";
  return svg + caption(20, page_height - 10, file.path + cut) + "</svg>\n";
}

}  // namespace kindling::detail
