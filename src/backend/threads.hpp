// Running host code on Kokkos' threads, from files that do not include Kokkos.

#pragma once

#include <cstdint>
#include <kindling/backend/runtime.hpp>
#include <string>
#include <string_view>

#include "core/utility.hpp"

namespace kindling::detail {

/// Kokkos Tools shows it as "kindling::SUBJECT" or "kindling::SUBJECT::KERNEL".
struct Label {
  std::string_view subject;
  std::string_view kernel{};

  std::string text() const;
  /// The text is empty unless a tool is loaded, so that a launch need not allocate.
  std::string text_for_tools() const;
};

/// These stand for Kokkos::Static and Kokkos::Dynamic. With the first, a thread meets the pages
/// that it first touched. The second suits items that take unequal times.
enum class Scheduling : std::uint8_t { even_shares, dynamic };

/// A Kokkos::RangePolicy over [0, items), on an execution space that is chosen at run time.
struct Policy {
  ExecSpace exec_space;
  std::int64_t items;
  /// About how much memory the work touches. Small work stays on the calling thread.
  std::int64_t bytes;
  Scheduling scheduling = Scheduling::even_shares;
};

/// Whether the application has called from an OpenMP region, where a host kernel of Kokkos would
/// abort or wait for ever.
bool is_inside_parallel_region();

/// The number of threads that a call from here would have.
int host_concurrency();

/// A Kokkos::parallel_for on the host, whose body takes a range of items and runs in
/// StandardFloatMode. An exception from the body is thrown again on the calling thread.
void parallel_ranges(const Label& label, const Policy& policy,
                     FunctionRef<void(std::int64_t begin, std::int64_t end)> body);

}  // namespace kindling::detail
