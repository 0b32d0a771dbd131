

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>

#include "backend/memory.hpp"
#include "foreign_pages.hpp"

namespace kindling::python {
namespace {

/// Below this, malloc reuses warm memory.
constexpr std::size_t least_fresh_bytes = 32 << 20;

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
  if (whole_huge_pages(memory).empty()) return;
  // Each madvise keeps a mapping from merging with its neighbours, and a process may have only
  // 65,530 mappings.
  static std::atomic<std::int64_t> small_ones_left = 8192;
  if (memory.size() < least_fresh_bytes && small_ones_left.fetch_sub(1) <= 0) return;
  // This covers every page that the memory touches, since madvise on part of a mapping splits it in
  // three.
  const auto before = reinterpret_cast<std::uintptr_t>(memory.data()) % getpagesize();
  advise({memory.data() - before, before + memory.size()}, MADV_HUGEPAGE);
}

bool zero_by_new_pages(std::span<std::byte> memory) {
  if (memory.size() < least_fresh_bytes) return false;
  const std::span pages = whole_huge_pages(memory);
  // Only private, anonymous memory comes back as zeros, and MADV_FREE refuses any other.
  if (!advise(pages, MADV_FREE) || !advise(pages, MADV_DONTNEED)) return false;
  detail::touch_pages({{}, pages.data(), std::ssize(pages)});
  std::fill(memory.data(), pages.data(), std::byte{0});
  std::fill(pages.data() + pages.size(), memory.data() + memory.size(), std::byte{0});
  return true;
}

}  // namespace kindling::python
