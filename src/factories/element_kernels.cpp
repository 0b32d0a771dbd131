#include "factories/element_kernels.hpp"

#include <cstring>

#include "core/spaces.hpp"
#include "random/scalar_transforms.hpp"

namespace kindling::detail {
namespace {

template <class Bits>
struct SetTo {
  Bits* data;
  Bits value;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { data[at[0]] = value; }
};

KOKKOS_FUNCTION std::int64_t value_at(const IntegerSteps& steps, std::int64_t index) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(steps.start) +
                                   static_cast<std::uint64_t>(steps.step) * index);
}

KOKKOS_FUNCTION double along(double from, double step, std::int64_t count) {
  const double value = scalar::fused(step, static_cast<double>(count), from);
  // Processors differ in the sign of the NaN that they make.
  return Kokkos::isnan(value) ? scalar::real_from(std::uint64_t{0x7ff8} << 48) : value;
}

KOKKOS_FUNCTION ComplexParts<double> value_at(const RealSteps& steps, std::int64_t index) {
  const bool rising = index < steps.turning_point;
  const auto from = rising ? steps.start : steps.end;
  const std::int64_t count = rising ? index : index - steps.last;
  return {along(from.re, steps.step.re, count),
          steps.step.im == 0 ? from.im : along(from.im, steps.step.im, count)};
}

KOKKOS_FUNCTION std::int64_t value_at(const Permutation& permutation, std::int64_t index) {
  return static_cast<std::int64_t>(
      scalar::walk_into_range(permutation, scalar::feistel(permutation, index)));
}

template <class Source>
struct SetFromIndex {
  Source source;
  void* data;
  DType dtype;
  std::int64_t first;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, data, at[0], value_at(source, first + at[1]));
  }
};

template <class Source>
void fill_from_index(const Source& source, const Destination& to) {
  static const std::string label = "kindling::fill_from_index";
  // Walked in memory order instead of the stream's, so that stores are consecutive.
  Shape sizes;
  Shape strides[2];
  for (int d = 0; d < to.walk.rank; ++d) {
    sizes.push_back(to.walk.axes[d].size);
    strides[0].push_back(to.walk.axes[d].stride[Destination::in_memory]);
    strides[1].push_back(to.walk.axes[d].stride[Destination::in_stream]);
  }
  for_each_element(to.executor, label, Walk<2>(sizes, {&strides[0], &strides[1]}),
                   SetFromIndex<Source>{source, to.data, to.dtype, to.first});
}

struct FlagImpossible {
  const double* chances;
  std::int32_t* flag;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    if (!(chances[at[0]] >= 0 && chances[at[0]] <= 1)) Kokkos::atomic_store(flag, 1);
  }
};

struct MarkBelow {
  void* result;
  DType dtype;
  const double* uniforms;
  const double* chances;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, result, at[0], uniforms[at[1]] < chances[at[1]]);
  }
};

}  // namespace

void fill_constant(Executor executor, const Memory& memory, RawElement value) {
  static const std::string label = "kindling::fill_constant";
  const Walk<1> walk(memory.sizes, {&memory.strides});
  const std::int64_t width = element_size(memory.dtype);
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  const bool is_memset = executor.kind != Executor::Kind::gpu && walk.rank == 1 &&
                         walk.axes[0].stride[0] == 1 &&
                         std::count(bytes, bytes + width, *bytes) == width;
  if (is_memset) {
    const std::int64_t total = walk.count() * width;
    split_among_threads(executor, label, total, total, [&](std::int64_t begin, std::int64_t end) {
      std::memset(static_cast<std::byte*>(memory.data) + begin, *bytes, end - begin);
    });
    return;
  }
  visit_width(width, [&](auto bits) {
    using Bits = decltype(bits);
    std::memcpy(&bits, &value, sizeof bits);
    for_each_element(executor, label, walk, SetTo<Bits>{static_cast<Bits*>(memory.data), bits});
  });
}

void fill_steps(const IntegerSteps& steps, const Destination& destination) {
  fill_from_index(steps, destination);
}

void fill_steps(const RealSteps& steps, const Destination& destination) {
  fill_from_index(steps, destination);
}

void fill_permutation(const Permutation& permutation, const Destination& destination) {
  fill_from_index(permutation, destination);
}

bool all_are_probabilities(const Tensor& chances) {
  if (chances.device().is_meta()) return true;
  const Tensor flag = zeros({}, {.dtype = int32, .device = chances.device()});
  for_each_element(executor_for(chances.device()), "kindling::bernoulli::check",
                   Walk<1>(chances.sizes(), {&chances.strides()}),
                   FlagImpossible{chances.data<double>(), flag.data<std::int32_t>()});
  return !flag.item<bool>();
}

void mark_where_below(const Tensor& uniforms, const Tensor& chances, const Tensor& result) {
  if (result.device().is_meta()) return;
  const Tensor wide = uniforms.to(float64);
  for_each_element(
      executor_for(result.device()), "kindling::bernoulli::compare",
      Walk<2>(result.sizes(), {&result.strides(), &chances.strides()}),
      MarkBelow{result.data_ptr(), result.dtype(), wide.data<double>(), chances.data<double>()});
}

}  // namespace kindling::detail
