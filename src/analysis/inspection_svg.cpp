// An inspection as a picture: a row for each dataset, with a histogram and a heat map.

#include "analysis/plots.hpp"
#include "base/display.hpp"
#include "base/fail.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::detail {
namespace {

constexpr double page_width = 1020;
constexpr double row_height = 360;
constexpr svg::Frame left_panel{100, 70, 390, 240};
constexpr svg::Frame right_panel{590, 70, 300, 240};
constexpr svg::Frame only_panel{100, 70, 790, 240};

std::string facts_of(const Inspection& found) {
  const Statistics numbers = found.statistics.value_or(Statistics());
  const auto units = std::ranges::find(found.attributes, "units", &OwnAttribute::name);
  const std::string* text =
      units != found.attributes.end() && units->values && units->values->size() == 1
          ? std::get_if<std::string>(units->values->data())
          : nullptr;
  return concat(found.dtype, ' ', found.sizes, text != nullptr ? " in " + text->substr(0, 40) : "",
                numbers.finite > 0 ? concat(", mean ", number_text(numbers.mean, 3), ", std ",
                                            number_text(numbers.deviation, 3))
                                   : "",
                numbers.nans + numbers.infinities > 0
                    ? concat(", ", numbers.nans, " NaN, ", numbers.infinities, " inf")
                    : "");
}

std::string picture_row(const Inspection& found, Scale scale) {
  return svg::caption(20, 24, found.name, "start", R"( font-size="15" font-weight="bold")") +
         svg::caption(20, 42, facts_of(found)) +
         (found.statistics ? svg::histogram(*found.statistics, found.expected, left_panel, scale)
                           : "") +
         svg::heat_map(found.heat_map, found.dtype, found.statistics ? right_panel : only_panel,
                       scale);
}

}  // namespace

bool is_own_plot(const std::string& path) {
  return starts_like(path,
                     R"(<svg xmlns="http://www.w3.org/2000/svg" width="[0-9]+" height="[0-9]+" )"
                     R"(viewBox="[0-9 ]+" font-family="sans-serif" font-size="12" fill="#222">)");
}

std::string inspection_svg(const InspectedFile& file, Scale scale) {
  const std::size_t rows = std::min(file.datasets.size(), most_plotted);
  const double page_height = row_height * static_cast<double>(rows) + 24;
  std::string text =
      concat("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"", page_width, "\" height=\"",
             page_height, "\" viewBox=\"0 0 ", page_width, ' ', page_height,
             "\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n",
             svg::rectangle({0, 0, page_width, page_height}, "#fff"));
  for (std::size_t row = 0; row < rows; ++row) {
    text += concat("<g transform=\"translate(0 ", row_height * static_cast<double>(row), ")\">\n",
                   picture_row(file.datasets[row], scale), "</g>\n");
  }
  const std::string cut = rows < file.datasets.size()
                              ? concat(": the first ", rows, " of ", file.datasets.size(),
                                       " tensors; name a tensor or group for others")
                              : "";
  return text + svg::caption(20, page_height - 10, file.path + cut) + "</svg>\n";
}

}  // namespace kindling::detail
