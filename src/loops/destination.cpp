// Works out a tensor's order in memory, and fills GPU memory by way of the host.

#include "loops/destination.hpp"

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"

namespace kindling::detail {

std::int64_t TensorInfo::reals() const { return product(sizes) * (is_complex(dtype) ? 2 : 1); }

void TensorInfo::follow(const Shape& memory_strides) {
  contiguous = same_addressing(sizes, memory_strides, row_major_strides(sizes));
  strides = preserved_strides(sizes, memory_strides);
}

void* address_in(const Memory& memory, const Shape& index) {
  return static_cast<std::byte*>(memory.data) +
         dot(index, memory.strides) * element_size(memory.dtype);
}

void fill_on_host(const Destination& to, FunctionRef<void(const Destination&)> fill) {
  if (!to.on_gpu()) return fill(to);
  const Shape& sizes = to.memory.sizes;
  const Tensor made = new_strided("materialize", sizes, strides_in_order(sizes, to.whole.strides),
                                  to.whole.dtype, {});
  fill({{}, memory_of(made), to.offset, to.whole});
  fence(to.exec_space);
  copy_elements(borrow(to.memory, device_of(to.exec_space), nullptr), made);
  synchronize();
}

}  // namespace kindling::detail
