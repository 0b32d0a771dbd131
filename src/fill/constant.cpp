// Fills memory with one value, on any device.

#include "fill/constant.hpp"

#include <cstring>

#include "fill/each_element.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

template <class Bits>
struct SetTo {
  Bits* data;
  Bits value;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { data[at[0]] = value; }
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

void zero_new(const Tensor& tensor) {
  const Allocation& allocation = tensor.impl().storage->allocation;
  if (allocation.untouched) return touch_pages(allocation);
  if (allocation.data != nullptr)
    fill_constant(executor_for(tensor.device()), memory_of(tensor), {});
}

}  // namespace kindling::detail
