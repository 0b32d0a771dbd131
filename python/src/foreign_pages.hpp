// What Kindling's allocator does for its own large tensors, for memory that PyTorch has allocated.

#pragma once

#include <cstddef>
#include <span>

namespace kindling::python {

/// Most of a large new tensor's time otherwise goes on faulting in small pages.
void ask_for_huge_pages(std::span<std::byte> memory);

/// Zeroes large memory by taking new pages, which the kernel clears anyway. Returns false, with the
/// contents undefined, where that would not pay or work. No device may have the pages pinned.
bool zero_by_new_pages(std::span<std::byte> memory);

}  // namespace kindling::python
