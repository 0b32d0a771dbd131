// Starting Kokkos, and waiting for it.

#pragma once

#include <cstdint>
#include <string_view>

namespace kindling {

/// Starts Kokkos unless the host program already has, and finalizes only what it started.
/// Kokkos' warnings are off, unless KOKKOS_DISABLE_WARNINGS or its flag turns them on.
class ScopeGuard {
 public:
  ScopeGuard();
  /// Kokkos reads and removes its own "--kokkos-*" arguments.
  ScopeGuard(int& argc, char** argv);
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard();

 private:
  bool started_ = false;
};

/// Of the library, such as "1.2.0".
std::string_view version();

/// Waits for the work that Kindling has queued on the GPU. Does nothing in a CPU-only build.
void synchronize();

/// Frees the memory that Kindling keeps from dead tensors for new ones: at most 256 MiB of the
/// host's, and 1 GiB of a GPU's, or an eighth of it once larger tensors have been made repeatedly.
void empty_cache();

namespace detail {

struct SpareScratch;

/// An execution space instance, in a form that needs no Kokkos header.
struct ExecSpace {
  enum class Kind : std::uint8_t { host, gpu, calling_thread };
  Kind kind = Kind::host;
  const void* instance = nullptr;  ///< Null means the default instance.
  SpareScratch* spare = nullptr;   ///< Where the instance's temporary memory stays between calls.
};

}  // namespace detail
}  // namespace kindling
