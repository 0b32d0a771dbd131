// Shares work among Kokkos' host threads, where they can be had.

#include "backend/threads.hpp"

#include <atomic>
#include <exception>

#include "backend/piece_ranges.hpp"
#include "backend/profiling.hpp"
#include "backend/runtime.hpp"
#include "backend/spaces.hpp"
#include "base/arithmetic.hpp"
#include "base/fail.hpp"
#include "base/float_mode.hpp"

namespace kindling::detail {
namespace {

/// Carries the first exception out of a parallel region, which none may leave by itself.
class FirstFailure {
 public:
  void guard(FunctionRef<void()> work) noexcept {
    try {
      in_standard_mode(work);
    } catch (...) {
      if (!taken_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow(const std::string& label) const {
    try {
      if (failure_) std::rethrow_exception(failure_);
    } catch (const std::bad_alloc&) {
      fail<SystemError>(label, "out of host memory");
    }
  }

 private:
  std::atomic_flag taken_;
  std::exception_ptr failure_;
};

using RunPiece = FunctionRef<void(std::int64_t piece, std::int64_t pieces)>;

void run_on_threads(const HostExec& exec, const std::string& label, std::int64_t threads,
                    std::int64_t items, std::int64_t bytes, Sharing sharing, RunPiece run) {
  if (threads == 1) {
    // Kokkos would hold the instance's lock, and so the application's other threads, meanwhile.
    return run_as_kernel(label, [&] { run(0, 1); });
  }
  const std::int64_t piece_bytes = sharing == Sharing::balanced ? 256 << 10 : 16 << 20;
  const std::int64_t most_pieces =
      sharing == Sharing::even ? threads : std::min<std::int64_t>(items, INT32_MAX);
  const std::int64_t pieces = std::clamp(bytes / piece_bytes, threads, most_pieces);
  const bool takes_over = sharing == Sharing::balanced || pieces > threads;
  PieceRanges ranges(pieces, threads);
  Kokkos::parallel_for(label, Kokkos::RangePolicy<HostExec>(exec, 0, threads),
                       [&](std::int64_t thread) {
                         if (!takes_over) run(thread, threads);
                         while (const auto piece = takes_over ? ranges.take(thread) : std::nullopt)
                           run(*piece, pieces);
                       });
}

}  // namespace

bool is_inside_parallel_region() {
#ifdef KOKKOS_ENABLE_OPENMP
  return omp_get_level() > 0;
#else
  return false;
#endif
}

int host_concurrency() {
  return is_inside_parallel_region() || goes_without_kokkos() ? 1 : HostExec().concurrency();
}

void split_among_threads(Executor executor, const std::string& label, std::int64_t items,
                         std::int64_t bytes, FunctionRef<void(std::int64_t, std::int64_t)> body,
                         Sharing sharing) {
  constexpr std::int64_t least_bytes_a_thread = std::int64_t{64} << 10;
  const std::int64_t worthwhile = std::min(items, bytes / least_bytes_a_thread);
  FirstFailure failure;
  const auto run = [&](std::int64_t part, std::int64_t parts) {
    failure.guard(
        [&] { body(share_start(items, parts, part), share_start(items, parts, part + 1)); });
  };
  if (worthwhile <= 1 || executor.kind == Executor::Kind::calling_thread ||
      is_inside_parallel_region() || goes_without_kokkos()) {
    run(0, 1);
    return failure.rethrow(label);
  }
  require_kokkos(label);
  const auto exec = instance_of<HostExec>(executor);
  run_on_threads(exec, label, std::min<std::int64_t>(exec.concurrency(), worthwhile), items, bytes,
                 sharing, run);
  failure.rethrow(label);
}

}  // namespace kindling::detail
