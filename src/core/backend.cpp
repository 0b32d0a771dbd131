#include "core/backend.hpp"

#include "core/fail.hpp"
#include "core/float_mode.hpp"
#include "core/spaces.hpp"

namespace kindling {
namespace {

bool kokkos_is_running() { return Kokkos::is_initialized() && !Kokkos::is_finalized(); }

bool must_start_kokkos() {
  if (Kokkos::is_finalized())
    detail::fail("ScopeGuard", "Kokkos cannot start again once finalized");
  return !Kokkos::is_initialized();
}

const char* const storage_label = "kindling::storage";

}  // namespace

ScopeGuard::ScopeGuard() : started_(must_start_kokkos()) {
  if (started_) Kokkos::initialize();
}

ScopeGuard::ScopeGuard(int& argc, char** argv) : started_(must_start_kokkos()) {
  if (started_) Kokkos::initialize(argc, argv);
}

ScopeGuard::~ScopeGuard() {
  if (started_ && kokkos_is_running()) Kokkos::finalize();
}

std::string_view version() { return KINDLING_VERSION; }

void synchronize() {
  detail::require_kokkos("synchronize");
  if (detail::built_gpu()) detail::fence({detail::Executor::Kind::gpu});
}

namespace detail {

void require_kokkos(std::string_view function) {
  if (kokkos_is_running()) return;
  fail(function, "Kokkos ", Kokkos::is_finalized() ? "has been finalized" : "has not started",
       "; call Kindling while a kindling::ScopeGuard is alive");
}

std::string kokkos_version() {
  return concat(KOKKOS_VERSION_MAJOR, '.', KOKKOS_VERSION_MINOR, '.', KOKKOS_VERSION_PATCH);
}

std::string kokkos_backends() {
  return built_gpu() ? concat(HostExec::name(), ", ", GpuExec::name()) : HostExec::name();
}

int host_concurrency() { return HostExec().concurrency(); }

std::optional<DeviceType> built_gpu() {
#if defined(KOKKOS_ENABLE_CUDA)
  return DeviceType::cuda;
#elif defined(KOKKOS_ENABLE_HIP)
  return DeviceType::hip;
#else
  return std::nullopt;
#endif
}

int visible_gpus() {
  int count = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaGetDeviceCount(&count) != cudaSuccess) return 0;
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipGetDeviceCount(&count) != hipSuccess) return 0;
#endif
  return count;
}

int active_gpu() { return kokkos_is_running() ? Kokkos::device_id() : -1; }

void fence(Executor executor) {
  if (executor.kind != Executor::Kind::gpu) return;
  instance_of<GpuExec>(executor).fence("kindling::fence");
}

void queue_gpu_copy(Executor executor, void* to, const void* from, std::int64_t bytes) {
  // Unified addressing tells the runtime which side is where, so both pass as device Views.
  const Borrowed<std::byte*, GpuExec> target(static_cast<std::byte*>(to), bytes);
  const Borrowed<const std::byte*, GpuExec> source(static_cast<const std::byte*>(from), bytes);
  Kokkos::deep_copy(instance_of<GpuExec>(executor), target, source);
}

Queue::Queue(Device device) : kind_(executor_for(device).kind) {
#ifdef KINDLING_HAS_GPU
  if (!device.is_gpu()) return;
  fence({kind_});
  instance_ = std::make_shared<GpuExec>(
      Kokkos::Experimental::partition_space(GpuExec(), std::vector<int>{1})[0]);
#endif
}

void split_among_threads(Executor executor, const std::string& label, std::int64_t items,
                         std::int64_t bytes, FunctionRef<void(std::int64_t, std::int64_t)> body) {
  constexpr std::int64_t least_bytes_a_thread = std::int64_t{64} << 10;
  const std::int64_t worthwhile = std::min(items, bytes / least_bytes_a_thread);
  if (worthwhile <= 1 || executor.kind == Executor::Kind::calling_thread) {
    const StandardFloatMode float_mode;
    body(0, items);
    return;
  }
  const auto exec = instance_of<HostExec>(executor);
  const std::int64_t shares = std::min<std::int64_t>(exec.concurrency(), worthwhile);
  Kokkos::parallel_for(
      label, Kokkos::RangePolicy<HostExec>(exec, 0, shares), [=](std::int64_t share) {
        const StandardFloatMode float_mode;
        body(share_start(items, shares, share), share_start(items, shares, share + 1));
      });
}

Region::Region(std::string_view name) : pushed_(Kokkos::Tools::profileLibraryLoaded()) {
  if (pushed_) Kokkos::Tools::pushRegion("kindling::" + std::string(name));
}

Region::~Region() {
  if (pushed_) Kokkos::Tools::popRegion();
}

void announce_host_block(const void* data, std::int64_t bytes, bool allocated) {
  if (!kokkos_is_running() || !Kokkos::Tools::profileLibraryLoaded()) return;
  const auto space = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
  if (allocated) {
    Kokkos::Tools::allocateData(space, storage_label, data, bytes);
  } else {
    Kokkos::Tools::deallocateData(space, storage_label, data, bytes);
  }
}

namespace {

template <class MemorySpace>
std::shared_ptr<void> allocate_in(std::int64_t bytes) {
  void* data = nullptr;
  try {
    data = MemorySpace().allocate(storage_label, bytes);
  } catch (const std::exception& error) {
    fail<SystemError>("allocate", "cannot get ", bytes, " bytes of ", MemorySpace::name(),
                      " memory: ", error.what());
  }
  // After finalize the driver reclaims the memory at exit.
  return {data, [bytes](void* block) {
            if (kokkos_is_running()) MemorySpace().deallocate(storage_label, block, bytes);
          }};
}

}  // namespace

std::shared_ptr<void> allocate_through_kokkos(std::int64_t bytes, bool pinned) {
  return pinned ? allocate_in<Kokkos::SharedHostPinnedSpace>(bytes)
                : allocate_in<GpuExec::memory_space>(bytes);
}

}  // namespace detail
}  // namespace kindling
