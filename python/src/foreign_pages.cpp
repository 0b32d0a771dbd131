#include "foreign_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "backend/allocation.hpp"

namespace kindling::python {
namespace {

std::span<std::byte> whole_huge_pages(std::span<std::byte> memory) {
  constexpr std::size_t page = 2 << 20;
  void* first = memory.data();
  std::size_t rest = memory.size();
  if (std::align(page, page, first, rest) == nullptr) return {};
  return {static_cast<std::byte*>(first), rest / page * page};
}

bool advise(std::span<std::byte> pages, int advice) {
  return !pages.empty() && madvise(pages.data(), pages.size(), advice) == 0;
}

}  // namespace

void ask_for_huge_pages(std::span<std::byte> memory) {
  advise(whole_huge_pages(memory), MADV_HUGEPAGE);
}

bool zero_by_new_pages(std::span<std::byte> memory) {
  // Below this, malloc reuses warm memory.
  if (memory.size() < 32 << 20) return false;
  const std::span pages = whole_huge_pages(memory);
  // Only private, anonymous memory comes back as zeros, and MADV_FREE refuses any other.
  if (!advise(pages, MADV_FREE) || !advise(pages, MADV_DONTNEED)) return false;
  detail::touch_pages({{}, pages.data(), std::ssize(pages)});
  std::fill(memory.data(), pages.data(), std::byte{0});
  std::fill(pages.data() + pages.size(), memory.data() + memory.size(), std::byte{0});
  return true;
}

}  // namespace kindling::python
