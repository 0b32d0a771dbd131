// A factory's call from Python, read by its row in the catalog.

#pragma once

#include "arguments.hpp"
#include "factories/catalog.hpp"

namespace kindling::python {

struct PythonCall {
  enum class Gives : std::uint8_t { tensor, recipe };

  /// `sizes` is what the caller gave for the size: integers or one sequence. It is None where the
  /// arguments or the input decide the size. `arguments` has a value for each parameter.
  PythonCall(Gives gives, std::string_view function, nb::handle sizes, const nb::tuple& arguments,
             nb::handle input, const nb::dict& given);

  const detail::Factory& factory;
  Keywords keywords;
  detail::Call call;
  /// The input of a `_like` form.
  std::optional<Tensor> like;
  /// The device of that input, if it is another library's array.
  std::optional<Device> usual_device;

 private:
  void read_argument(std::size_t place, nb::handle value, bool widens);
};

}  // namespace kindling::python
