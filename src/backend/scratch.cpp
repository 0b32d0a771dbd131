// Gets scratch memory, and gives it back once no kernel needs it.

#include "backend/scratch.hpp"

#include <cstdlib>

#include "backend/gpu.hpp"
#include "base/fail.hpp"

namespace kindling::detail {

Scratch::Scratch(Executor executor, std::int64_t bytes) : executor_(executor) {
  if (executor.kind == Executor::Kind::gpu) {
    allocation_ = allocate("scratch", bytes, {device_of(executor)});
    if (executor.instance != nullptr) settle(allocation_);
  } else if (bytes > 0) {
    allocation_.owner = {std::malloc(bytes), [](void* data) { std::free(data); }};
    allocation_.data = static_cast<std::byte*>(allocation_.owner.get());
    if (allocation_.data == nullptr)
      fail<SystemError>("scratch", "cannot allocate ", bytes, " bytes of host memory");
  }
}

Scratch::~Scratch() {
  if (executor_.instance != nullptr) fence(executor_);
}

}  // namespace kindling::detail
