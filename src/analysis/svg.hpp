// The elements that the plots are made of.

#pragma once

#include <string>
#include <string_view>

namespace kindling::detail::svg {

/// A rectangle of the page, whose y grows downward.
struct Frame {
  double left;
  double top;
  double width;
  double height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

/// `anchor` is start, middle or end. `more` is further attributes.
std::string caption(double x, double y, std::string_view text, const char* anchor = "start",
                    std::string_view more = "");
/// Reading upward, around that point.
std::string upright_caption(double x, double y, std::string_view text);
std::string rectangle(const Frame& frame, std::string_view colour);
std::string outline(const Frame& frame);
std::string line(double x, double y, double across, double down);

}  // namespace kindling::detail::svg
