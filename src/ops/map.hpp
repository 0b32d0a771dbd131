// Runs a pointwise function over broadcast, strided tensors.

#pragma once

#include <Kokkos_Complex.hpp>

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "fill/each_element.hpp"
#include "ops/promotion.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {

/// A pointwise function derives from this to say what it works on besides reals.
template <bool Integers, bool Complexes>
struct Domain {
  static constexpr bool integers = Integers;
  static constexpr bool complexes = Complexes;
};

template <class T>
struct Input {
  const T* elements;  ///< Null for a scalar that the kernel carries.
  T scalar;

  static Input of(const Tensor& tensor, Device device) {
    const auto* data = static_cast<const T*>(tensor.data_ptr());
    return tensor.device() == device ? Input{data, T{}} : Input{nullptr, *data};
  }
  KOKKOS_FUNCTION T operator[](std::int64_t offset) const {
    KOKKOS_IF_ON_DEVICE((if (elements == nullptr) return scalar;))
    return elements[offset];
  }
};

template <class Function, class T>
struct MapKernel {
  T* result;
  Input<T> a;
  Input<T> b;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    result[at[0]] = Function::apply(a[at[1]], b[at[2]]);
  }
};

template <class Function, class T>
void map_as(const Tensor& result, const Tensor& a, const Tensor& b) {
  static const std::string label = "kindling::pointwise";
  const Shape a_strides = broadcast_strides(a.sizes(), a.strides(), result.sizes());
  const Shape b_strides = broadcast_strides(b.sizes(), b.strides(), result.sizes());
  for_each_element(
      executor_for(result.device()), label,
      Walk<3>(result.sizes(), {&result.strides(), &a_strides, &b_strides}),
      MapKernel<Function, T>{static_cast<T*>(result.data_ptr()), Input<T>::of(a, result.device()),
                             Input<T>::of(b, result.device())});
}

/// Function::apply(a, b) for each element, unrecorded. Integers arrive unsigned, so that they wrap.
template <class Function>
Tensor map(std::string_view function, const Promoted& operands) {
  const Region region(function);
  const DType working = working_dtype_of(operands.dtype);
  if ((working == int64 && !Function::integers) ||
      (working == complex128 && !Function::complexes)) {
    fail(function, "not defined for ", operands.dtype);
  }
  const Shape sizes = broadcast_sizes(function, operands.a.sizes(), operands.b.sizes());
  checked_bytes(function, sizes, working);
  const Tensor a = operands.a.detach().to(working);
  const Tensor b = operands.b.is_same(operands.a) ? a : operands.b.detach().to(working);
  const Tensor& model = a.sizes() == sizes ? a : b;
  const Shape strides =
      model.sizes() == sizes ? preserved_strides(sizes, model.strides()) : row_major_strides(sizes);
  const Tensor result = new_strided(function, sizes, strides, working, {operands.device});
  if (operands.device.is_meta()) return result.to(operands.dtype);
  if (working == float32) map_as<Function, float>(result, a, b);
  if (working == float64) map_as<Function, double>(result, a, b);
  if constexpr (Function::integers) {
    if (working == int64) map_as<Function, std::uint64_t>(result, a, b);
  }
  if constexpr (Function::complexes) {
    if (working == complex128) map_as<Function, Kokkos::complex<double>>(result, a, b);
  }
  return result.to(operands.dtype);
}

}  // namespace kindling::detail
