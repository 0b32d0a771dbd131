// A factory's call from Python, read by its row in the catalog.

#pragma once

#include "arguments.hpp"
#include "factories/catalog.hpp"

namespace kindling::python {

struct PythonCall {
  enum class Gives : std::uint8_t { tensor, recipe };

  /// `sizes` holds what stood for the size, integers or one sequence, and is None where the
  /// arguments or the input give it. `arguments` has one for each of the row's parameters.
  PythonCall(Gives gives, std::string_view function, nb::handle sizes, const nb::tuple& arguments,
             nb::handle input, const nb::dict& given);

  const detail::Factory& factory;
  Keywords keywords;
  detail::Call call;
  /// Of a `_like` form.
  std::optional<Tensor> like;
  /// Where that is, if it is not a Tensor of ours.
  std::optional<Device> usual_device;

 private:
  void read_argument(std::size_t place, nb::handle value, bool widens);
};

}  // namespace kindling::python
