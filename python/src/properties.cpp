// Truth and equality, for tensors and recipes of one element.

#include "properties.hpp"

namespace kindling::python {
namespace {

bool is_ours(nb::handle value) {
  return nb::isinstance<Tensor>(value) || nb::isinstance<Recipe>(value);
}

bool has_one_value(nb::handle value) {
  return nb::hasattr(value, "numel") ? value.attr("numel")().equal(nb::int_(1))
                                     : !is_sequence(value);
}

Tensor values_in(nb::handle ours) {
  return nb::cast<Tensor>(nb::isinstance<Recipe>(ours) ? nb::object(ours[nb::ellipsis()])
                                                       : nb::borrow(ours));
}

}  // namespace

bool truth_of(nb::handle array) {
  if (!has_one_value(array)) throw Error("only a tensor of one element is true or false");
  return static_cast<bool>(nb::bool_(nb::cast(values_in(array)).attr("item")()));
}

nb::object compare(nb::handle array, nb::handle other, bool for_equal) {
  const bool has_values = is_ours(other) || is_sequence(other) || PyNumber_Check(other.ptr()) != 0;
  // Python then asks the NumPy array, which compares element by element.
  if (!has_values || nb::hasattr(other, "__array_ufunc__")) return nb::borrow(Py_NotImplemented);
  if (!has_one_value(array) || !has_one_value(other))
    raise_as(PyExc_TypeError, "only single values can be compared; use numpy.asarray(x)");
  const Tensor own = values_in(array);
  const auto answer = [&](const auto& wanted) {
    return nb::bool_(without_gil([&] { return eq(own, wanted).template item<bool>(); }) ==
                     for_equal);
  };
  if (is_ours(other)) return answer(values_in(other));
  return answer(scalar_from(
      {"__eq__", "other"}, nb::hasattr(other, "numel") ? other.attr("item")() : nb::borrow(other)));
}

}  // namespace kindling::python
