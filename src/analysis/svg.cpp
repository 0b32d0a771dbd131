// Writes SVG's elements.

#include "analysis/svg.hpp"

#include <fmt/format.h>

#include "base/display.hpp"

namespace kindling::detail::svg {

std::string caption(double x, double y, std::string_view text, const char* anchor,
                    std::string_view more) {
  return fmt::format(R"(<text x="{:g}" y="{:g}" text-anchor="{}"{}>{}</text>)", x, y, anchor, more,
                     xml_escaped(text)) +
         '\n';
}

std::string upright_caption(double x, double y, std::string_view text) {
  return caption(x, y, text, "middle", fmt::format(" transform=\"rotate(-90 {:g} {:g})\"", x, y));
}

std::string rectangle(const Frame& frame, std::string_view colour) {
  return fmt::format(R"(<rect x="{:g}" y="{:g}" width="{:g}" height="{:g}" fill="{}"/>)",
                     frame.left, frame.top, frame.width, frame.height, colour) +
         '\n';
}

std::string outline(const Frame& frame) {
  return "<g stroke=\"#444\">" + rectangle(frame, "none") + "</g>\n";
}

std::string line(double x, double y, double across, double down) {
  return fmt::format(R"(<path d="M{:g} {:g}l{:g} {:g}" stroke="#444"/>)", x, y, across, down) +
         '\n';
}

}  // namespace kindling::detail::svg
