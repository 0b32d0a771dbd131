// The part of CUDA's runtime and driver that Kindling, Kokkos and nvcc's code call.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "activity.hpp"
#include "grid.hpp"
#include "memory.hpp"
#include "module.hpp"
#include "streams.hpp"

struct CUctx_st {
  int device = 0;
  bool is_active = false;
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
};

namespace simulated {

namespace {

struct Symbol {
  Module* module;
  const char* name;
  u64 bytes;
};

struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

std::mutex device_mutex;
// Never destroyed: a static object may use the device last of all.
auto& symbols = *new std::map<const void*, Symbol>;
thread_local Configuration pushed;
thread_local cudaError_t last_error = cudaSuccess;
std::array<CUctx_st, 8> contexts;
thread_local CUcontext current_context = nullptr;

int current_device() { return current_context != nullptr ? current_context->device : 0; }

const struct Report {
  ~Report() {
    if (std::getenv("SIMULATED_GPU_REPORT") == nullptr) return;
    std::cerr << "simulated GPU " + std::to_string(current_device()) + ": " +
                     std::to_string(activity.launches) + " launches, " +
                     std::to_string(activity.bytes_to_host) + " bytes to the host, " +
                     std::to_string(activity.bytes_to_device) + " bytes to the device, " +
                     std::to_string(activity.bytes_allocated) + " bytes allocated, " +
                     std::to_string(activity.waits) + " waits\n";
  }
} report;

template <class Work>
cudaError_t alone(const Work& work) {
  const std::scoped_lock lock(device_mutex);
  work();
  return cudaSuccess;
}

cudaError_t allocate_for(void** address, std::size_t bytes, Place place) {
  alone([&] {
    ++activity.allocations;
    activity.bytes_allocated += static_cast<std::int64_t>(bytes);
    *address = bytes == 0 ? nullptr : allocate(bytes, place);
  });
  return *address != nullptr || bytes == 0 ? cudaSuccess : last_error = cudaErrorMemoryAllocation;
}

bool is_valid(const Configuration& launch) {
  const u32 threads = launch.block.x * launch.block.y * launch.block.z;
  return threads > 0 && threads <= 1024 && launch.grid.x > 0 && launch.grid.x <= INT32_MAX &&
         launch.grid.y - 1 < 65535 && launch.grid.z - 1 < 65535 &&
         launch.shared_bytes <= dynamic_shared_bytes;
}

void queue_kernel(const Symbol& symbol, const Configuration& launch, void** arguments) {
  const auto [grid, block, shared_bytes, stream] = launch;
  const RunningKernel loading(*symbol.module, symbol.name);
  const Translated& kernel = symbol.module->kernel(symbol.name);
  std::vector<std::vector<char>> copies;
  for (int i = 0; kernel.argument_bytes[i] != 0; ++i) {
    const auto* bytes = static_cast<const char*>(arguments[i]);
    copies.emplace_back(bytes, bytes + kernel.argument_bytes[i]);
  }
  ++activity.launches;
  activity.threads += std::int64_t{grid.x} * grid.y * grid.z * block.x * block.y * block.z;
  enqueue(stream, [=, &kernel]() mutable {
    std::vector<char*> pointers;
    pointers.reserve(copies.size());
    for (auto& each : copies) pointers.push_back(each.data());
    const RunningKernel running(*symbol.module, symbol.name);
    run_grid(kernel, pointers.data(), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z});
  });
}

}  // namespace
}  // namespace simulated

using namespace simulated;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, readability-named-parameter): CUDA chose
// them
extern "C" {

void** __cudaRegisterFatBinary(void** wrapper) {
  return reinterpret_cast<void**>(new Module(wrapper[1]));
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }
void __cudaRegisterFunction(Module* module, const void* stub, char*, const char* name, ...) {
  symbols.emplace(stub, Symbol{module, name, 0});
}
void __cudaRegisterVar(Module* module, const void* shadow, char*, const char* name, int,
                       std::size_t bytes, ...) {
  symbols.emplace(shadow, Symbol{module, name, bytes});
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = pushed.stream;
  return cudaSuccess;
}
cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  const Configuration launch{grid, block, shared_bytes, stream};
  if (!is_valid(launch)) fault("a launch that no GPU accepts");
  return alone([&] { queue_kernel(symbols.at(stub), launch, arguments); });
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  return alone([&] { *kernel = stub; });
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return allocate_for(address, bytes, Place::device);
}
cudaError_t cudaMallocHost(void** address, std::size_t bytes) {
  return allocate_for(address, bytes, Place::pinned);
}
cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned) {
  return cudaMallocHost(address, bytes);
}
cudaError_t cudaMallocManaged(void** address, std::size_t bytes, unsigned) {
  return allocate_for(address, bytes, Place::managed);
}
cudaError_t cudaFree(void* address) {
  return alone([&] {
    wait_for(nullptr);
    if (address != nullptr) release(address);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* memory, const void* address) {
  return alone([&] { memory->type = static_cast<cudaMemoryType>(place_of(address)); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  return alone([&] { copy(to, from, bytes, stream); });
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* shadow, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind, cudaStream_t stream) {
  return alone([&] {
    const Symbol& symbol = symbols.at(shadow);
    const u64 address = symbol.module->variable(symbol.name, symbol.bytes, nullptr) + offset;
    copy(reinterpret_cast<void*>(address), from, bytes,
         stream);  // NOLINT(performance-no-int-to-ptr)
  });
}
cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(shadow, from, bytes, offset, kind, nullptr);
}
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return alone([&] { enqueue(stream, [=] { std::memset(bytes_at(to, bytes), value, bytes); }); });
}
cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, nullptr);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return alone([&] { *stream = new_stream(); });
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return alone([&] { wait_for(stream); });
}
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }
cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return alone([&] { *event = new CUevent_st; });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return alone(
      [&] { *event = {stream, stream != nullptr ? stream->done + stream->waiting.size() : 0}; });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return alone([&] {
    ++activity.waits;
    if (event->stream != nullptr) event->stream->finish(event->position);
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  const char* chosen = std::getenv("SIMULATED_GPUS");
  *count = chosen != nullptr ? std::stoi(chosen) : 1;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}
cudaError_t cudaSetDevice(int device) {
  int count = 0;
  cudaGetDeviceCount(&count);
  if (device >= count) return cudaErrorInvalidDevice;
  return alone([&] { *(current_context = &contexts.at(device)) = {device, true}; });
}
cudaError_t cudaGetDevice(int* device) {
  return alone([&] { *device = current_device(); });
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current_context;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  current_context = context;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned*, int* active) {
  *active = contexts.at(device).is_active ? 1 : 0;
  return CUDA_SUCCESS;
}

/// An H100 with two multiprocessors.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {};
  device->major = 9;
  device->warpSize = warp_size;
  device->multiProcessorCount = 2;
  device->totalGlobalMem = memory_bytes;
  device->maxThreadsPerBlock = device->maxThreadsDim[0] = device->maxThreadsDim[1] = 1024;
  device->maxThreadsDim[2] = 64;
  device->maxGridSize[0] = INT32_MAX;
  device->maxGridSize[1] = device->maxGridSize[2] = 65535;
  device->maxThreadsPerMultiProcessor = 2048;
  device->maxBlocksPerMultiProcessor = 32;
  device->regsPerBlock = device->regsPerMultiprocessor = 64 << 10;
  device->sharedMemPerBlock = 48 << 10;
  device->sharedMemPerBlockOptin = dynamic_shared_bytes;
  device->reservedSharedMemPerBlock = 1 << 10;
  device->sharedMemPerMultiprocessor = 228 << 10;
  device->unifiedAddressing = device->managedMemory = device->concurrentManagedAccess = 1;
  return cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* kernel, const void*) {
  *kernel = {};
  kernel->numRegs = 64;
  kernel->maxThreadsPerBlock = 1024;
  kernel->maxDynamicSharedSizeBytes = 48 << 10;
  return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "no such device";
}
const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, readability-named-parameter)
