// The members of Kokkos' CUDA backend that its headers only declare, and that a Kokkos built for
// the host lacks.

#include <Kokkos_Core.hpp>
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>
#include <impl/Kokkos_SharedAlloc_timpl.hpp>
#include <stdexcept>

using Kokkos::Impl::CudaInternal;

namespace {

int chosen_device = 0;
const int registered = Kokkos::Impl::initialize_space_factory<Kokkos::Cuda>("150_Cuda");

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

cudaError_t malloc_managed(void** data, std::size_t bytes) {
  return cudaMallocManaged(data, bytes, cudaMemAttachGlobal);
}

using Malloc = cudaError_t (*)(void**, std::size_t);

void* allocate_in(const char* space, Malloc get, const char* label, std::size_t bytes) {
  void* data = nullptr;
  cudaSetDevice(chosen_device);
  check(get(&data, bytes));
  Kokkos::Tools::allocateData(Kokkos::Tools::make_space_handle(space), label, data, bytes);
  return data;
}

void free_in(const char* space, const char* label, void* data, std::size_t bytes) {
  Kokkos::Tools::deallocateData(Kokkos::Tools::make_space_handle(space), label, data, bytes);
  cudaSetDevice(chosen_device);
  cudaFree(data);
}

unsigned* at_least(std::size_t bytes, Malloc get, unsigned*& scratch, std::size_t& held) {
  if (bytes <= held) return scratch;
  cudaFree(scratch);
  held = (bytes / 1024 + 1) * 1024;
  check(get(reinterpret_cast<void**>(&scratch), held));
  cudaMemset(scratch, 0, held);
  return scratch;
}

}  // namespace

// No kernel here takes a lock.
std::int32_t* desul::Impl::CUDA_SPACE_ATOMIC_LOCKS_DEVICE_h = nullptr;
std::int32_t* desul::Impl::CUDA_SPACE_ATOMIC_LOCKS_NODE_h = nullptr;

namespace Kokkos::Impl {

int CudaInternal::m_cudaArch = 90;
cudaDeviceProp CudaInternal::m_deviceProp;
HostSharedPtr<CudaInternal> CudaInternal::default_instance;
std::map<int, unsigned long*> CudaInternal::constantMemHostStagingPerDevice;
std::map<int, cudaEvent_t> CudaInternal::constantMemReusablePerDevice;
std::map<int, std::mutex> CudaInternal::constantMemMutexPerDevice;

// Kokkos' own backend complains at the same point.
const struct Unfinalized {
  ~Unfinalized() {
    if (CudaInternal::default_instance) std::fputs("Kokkos::Cuda was never finalized\n", stderr);
  }
} unfinalized;

CudaInternal::CudaInternal(cudaStream_t stream) : m_cudaDev(chosen_device), m_stream(stream) {}
CudaInternal::~CudaInternal() { fence(); }
int CudaInternal::verify_is_initialized(const char* /*label*/) const { return 1; }
uint32_t CudaInternal::impl_get_instance_id() const { return m_instance_id; }
int CudaInternal::concurrency() {
  return m_deviceProp.multiProcessorCount * m_deviceProp.maxThreadsPerMultiProcessor;
}
void CudaInternal::fence() const { fence("Kokkos::CudaInternal::fence"); }
void CudaInternal::fence(const std::string& name) const {
  Tools::Experimental::Impl::profile_fence_event<Cuda>(
      name, Tools::Experimental::Impl::DirectFenceIDHandle{m_instance_id},
      [this] { cudaStreamSynchronize(m_stream); });
}

unsigned* CudaInternal::scratch_space(std::size_t size) const {
  return at_least(size, cudaMalloc, m_scratchSpace, m_scratchSpaceCount);
}
unsigned* CudaInternal::scratch_flags(std::size_t size) const {
  return at_least(size, cudaMalloc, m_scratchFlags, m_scratchFlagsCount);
}
unsigned* CudaInternal::scratch_unified(std::size_t size) const {
  return at_least(size, cudaMallocHost, m_scratchUnified, m_scratchUnifiedCount);
}
unsigned* CudaInternal::scratch_functor(std::size_t size) const {
  return at_least(size, cudaMalloc, m_scratchFunctor, m_scratchFunctorSize);
}
int CudaInternal::acquire_team_scratch_space() { return 0; }
void CudaInternal::release_team_scratch_space(int /*scratch_pool_id*/) {}
void* CudaInternal::resize_team_scratch_space(int /*scratch_pool_id*/, std::int64_t bytes,
                                              bool /*force_shrink*/) {
  if (bytes > 0) Kokkos::abort("the simulated GPU has no scratch memory of level 1");
  return nullptr;
}

unsigned* cuda_internal_scratch_space(const Cuda& space, std::size_t size) {
  return space.impl_internal_space_instance()->scratch_space(size);
}
unsigned* cuda_internal_scratch_flags(const Cuda& space, std::size_t size) {
  return space.impl_internal_space_instance()->scratch_flags(size);
}
unsigned* cuda_internal_scratch_unified(const Cuda& space, std::size_t size) {
  return space.impl_internal_space_instance()->scratch_unified(size);
}

void cuda_internal_error_throw(cudaError e, const char* name, const char* /*file*/, int /*line*/) {
  throw std::runtime_error(std::string(name) + ": " + cudaGetErrorString(e));
}
void cuda_internal_error_abort(cudaError /*e*/, const char* name, const char* /*file*/,
                               int /*line*/) {
  Kokkos::abort(name);
}
void cuda_device_synchronize(const std::string& name) {
  Tools::Experimental::Impl::profile_fence_event<Cuda>(
      name, Tools::Experimental::SpecialSynchronizationCases::GlobalDeviceSynchronization,
      [] { cudaDeviceSynchronize(); });
}

void DeepCopyCuda(void* dst, const void* src, std::size_t n) {
  cudaMemcpy(dst, src, n, cudaMemcpyDefault);
}
void DeepCopyAsyncCuda(void* dst, const void* src, std::size_t n) { DeepCopyCuda(dst, src, n); }
void DeepCopyAsyncCuda(const Cuda& instance, void* dst, const void* src, std::size_t n) {
  cudaMemcpyAsync(dst, src, n, cudaMemcpyDefault, instance.cuda_stream());
}

}  // namespace Kokkos::Impl

namespace Kokkos {

int device_id() noexcept { return chosen_device; }

void Cuda::impl_initialize(const InitializationSettings& settings) {
  if (settings.has_device_id()) chosen_device = settings.get_device_id();
  check(cudaSetDevice(chosen_device));
  cudaGetDeviceProperties(&CudaInternal::m_deviceProp, chosen_device);
  cudaMallocHost(&CudaInternal::constantMemHostStagingPerDevice[chosen_device],
                 Impl::CudaTraits::ConstantMemoryUsage);
  cudaEventCreate(&CudaInternal::constantMemReusablePerDevice[chosen_device]);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  CudaInternal::default_instance = Impl::HostSharedPtr(new CudaInternal(stream));
}

void Cuda::impl_finalize() { CudaInternal::default_instance = nullptr; }
void Cuda::impl_static_fence(const std::string& name) { Impl::cuda_device_synchronize(name); }

Cuda::Cuda() : m_space_instance(CudaInternal::default_instance) {
  Impl::check_execution_space_constructor_precondition(name());
}
Cuda::Cuda(cudaStream_t stream, Impl::ManageStream /*manage_stream*/)
    : m_space_instance(new CudaInternal(stream)) {}
const char* Cuda::name() { return "Cuda"; }
void Cuda::print_configuration(std::ostream& os, bool /*verbose*/) const {
  os << "A simulated GPU\n";
}
void Cuda::fence(const std::string& name) const { m_space_instance->fence(name); }
int Cuda::concurrency() const { return CudaInternal::concurrency(); }
int Cuda::cuda_device() const { return m_space_instance->m_cudaDev; }
cudaStream_t Cuda::cuda_stream() const { return m_space_instance->m_stream; }
const cudaDeviceProp& Cuda::cuda_device_prop() const { return CudaInternal::m_deviceProp; }
uint32_t Cuda::impl_instance_id() const noexcept { return m_space_instance->m_instance_id; }

// NOLINTBEGIN(bugprone-macro-parentheses): Space is a type
#define MEMORY_SPACE(Space, get)                                                              \
  Space::Space() : Space(chosen_device, nullptr) {}                                           \
  Space::Space(int device_id, cudaStream_t stream) : m_device(device_id), m_stream(stream) {} \
  void* Space::allocate(const char* arg_label, size_t arg_alloc_size, size_t) const {         \
    return allocate_in(name(), get, arg_label, arg_alloc_size);                               \
  }                                                                                           \
  void Space::deallocate(const char* arg_label, void* arg_alloc_ptr, size_t arg_alloc_size,   \
                         size_t) const {                                                      \
    free_in(name(), arg_label, arg_alloc_ptr, arg_alloc_size);                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
MEMORY_SPACE(CudaSpace, cudaMalloc)
MEMORY_SPACE(CudaUVMSpace, malloc_managed)
MEMORY_SPACE(CudaHostPinnedSpace, cudaMallocHost)

void* CudaSpace::allocate(const Cuda& /*exec_space*/, const char* arg_label, size_t arg_alloc_size,
                          size_t /*arg_logical_size*/) const {
  return allocate(arg_label, arg_alloc_size);
}

}  // namespace Kokkos

KOKKOS_IMPL_HOST_INACCESSIBLE_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::CudaSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::CudaUVMSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::CudaHostPinnedSpace);
