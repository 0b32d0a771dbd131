// Runs the library's tests once on each device.

#include <cstdlib>
#include <new>

#include "support.hpp"

// If these are inlined, GCC takes the pairing of new with free for a mistake.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++heap_allocations;
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++heap_allocations;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const kd::ScopeGuard guard(argc, argv);
  int status = 0;
  for (const kd::Device device : kd::available_devices()) {
    kd::set_default_device(device);
    status |= RUN_ALL_TESTS();
  }
  return status;
}
