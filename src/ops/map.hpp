// Runs a pointwise function over broadcast, strided tensors.

#pragma once

#include <Kokkos_Complex.hpp>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "backend/simd.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "loops/convert.hpp"
#include "loops/copy.hpp"
#include "loops/elements.hpp"
#include "ops/operands.hpp"

// A unary function is given its argument twice.
#define KINDLING_POINTWISE(Name, integers, complexes, expression)             \
  namespace {                                                                 \
  struct Name : detail::Domain<integers, complexes> {                         \
    static constexpr const char* name = #Name;                                \
    template <class T>                                                        \
    KOKKOS_FUNCTION static T apply(const T& a, [[maybe_unused]] const T& b) { \
      return expression;                                                      \
    }                                                                         \
  };                                                                          \
  }

namespace kindling::detail {

/// A pointwise function derives from this to say what it works on besides reals.
template <bool Integers, bool Complexes>
struct Domain {
  static constexpr bool integers = Integers;
  static constexpr bool complexes = Complexes;
};

/// It also works for a signed integer that the kernel holds as unsigned.
template <class T>
KOKKOS_FUNCTION bool is_negative(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x >> 63 != 0;
  } else {
    return x < 0;
  }
}

/// Applies the function to consecutive host elements. exp, log and tanh specialise it, since a
/// plain loop would call the C library for each element.
template <class Function, class T>
void apply_to_run(T* out, const T* a, const T* b, std::int64_t count) {
  for_each_lane(count, [=](std::int64_t i) { out[i] = Function::apply(a[i], b[i]); });
}

#ifdef KINDLING_HAS_GPU
template <class T>
struct Input {
  /// It is empty for a scalar of the host, which the kernel carries.
  StorageView<const T> elements;
  T scalar;

  static Input of(const Tensor& tensor) {
    if (tensor.device().is_gpu()) return {view_of<const T>(tensor), T{}};
    return {{}, *static_cast<const T*>(tensor.data_ptr())};
  }
  KOKKOS_FUNCTION T operator[](std::int64_t offset) const {
    return elements.data() == nullptr ? scalar : elements(offset);
  }
};

template <class Function, class T>
struct MapKernel {
  StorageView<T> result;
  Input<T> a;
  Input<T> b;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    result(at[0]) = Function::apply(a[at[1]], b[at[2]]);
  }
};

/// The operands are converted first, so that few kernels need to be compiled.
template <class Function, class T>
void map_on_gpu(const Label& label, const Tensor& result, const Promoted& operands, DType working) {
  const Tensor a = operands.a.detach().to(working);
  const Tensor b = operands.b.is_same(operands.a) ? a : operands.b.detach().to(working);
  const Tensor out = result.dtype() == working
                         ? result
                         : new_contiguous("pointwise", result.sizes(), working, {result.device()});
  const Shape a_strides = broadcast_strides(a.sizes(), a.strides(), out.sizes());
  const Shape b_strides = broadcast_strides(b.sizes(), b.strides(), out.sizes());
  for_each_element(label, exec_space_for(out.device()),
                   LoopNest<3>(out.sizes(), {&out.strides(), &a_strides, &b_strides}),
                   MapKernel<Function, T>{view_of<T>(out), Input<T>::of(a), Input<T>::of(b)});
  if (!out.is_same(result)) copy_elements(result, out);
}
#endif

template <class Function, class T>
void map_as(const Tensor& result, const Promoted& operands, DType working) {
  const Label label{"pointwise", Function::name};
#ifdef KINDLING_HAS_GPU
  if (result.device().is_gpu()) return map_on_gpu<Function, T>(label, result, operands, working);
#endif
  const auto apply = [](void* out, const void* a, const void* b, std::int64_t count) {
    apply_to_run<Function>(static_cast<T*>(out), static_cast<const T*>(a), static_cast<const T*>(b),
                           count);
  };
  const RunKernel kernel = apply;
  const Mapped a{memory_of(operands.a), working};
  const Mapped b{memory_of(operands.b), working};
  map_runs(label, {}, {memory_of(result), working}, a, operands.b.is_same(operands.a) ? a : b,
           &kernel);
}

/// Function::apply(a, b) for each element, unrecorded. Integers arrive unsigned, so that they wrap.
/// `result` may be `a`.
template <class Function>
void map_into(const Tensor& result, const Promoted& operands) {
  if (result.device().is_meta()) return;
  const DType working = working_dtype_of(operands.dtype);
  if (working == float32) map_as<Function, float>(result, operands, working);
  if (working == float64) map_as<Function, double>(result, operands, working);
  if constexpr (Function::integers) {
    if (working == int64) map_as<Function, std::uint64_t>(result, operands, working);
  }
  if constexpr (Function::complexes) {
    if (working == complex128) map_as<Function, Kokkos::complex<double>>(result, operands, working);
  }
}

/// The same into a new tensor, by default of the operands' dtype.
template <class Function>
Tensor map(std::string_view function, const Promoted& operands, std::optional<DType> dtype = {}) {
  const Region region(function);
  const DType working = working_dtype_of(operands.dtype);
  if ((working == int64 && !Function::integers) ||
      (working == complex128 && !Function::complexes)) {
    fail(function, "not defined for ", operands.dtype);
  }
  const Shape sizes = broadcast_sizes(function, operands.a.sizes(), operands.b.sizes());
  checked_bytes(function, sizes, working);
  const Tensor& model = operands.a.sizes() == sizes ? operands.a : operands.b;
  const Shape strides =
      model.sizes() == sizes ? preserved_strides(sizes, model.strides()) : row_major_strides(sizes);
  Tensor result = new_strided(function, sizes, strides, dtype.value_or(operands.dtype),
                              {.device = operands.device, .reuses_pages = true});
  map_into<Function>(result, operands);
  return result;
}

}  // namespace kindling::detail
