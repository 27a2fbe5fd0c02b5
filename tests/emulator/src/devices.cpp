#include "devices.hpp"

#include <cstdlib>
#include <cstring>

#include "state.hpp"

namespace reel::emulator {

std::size_t optional_shared_bytes() {
  const int capability = settings().capability;
  if (capability < 80) return 64 << 10;
  if (capability == 80) return 163 << 10;
  return capability == 90 ? most_shared_bytes : 99 << 10;
}

}  // namespace reel::emulator

using namespace reel::emulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are not in our style

cudaError_t cudaGetDeviceCount(int* count) {
  // The real call leaves the count unwritten too.
  if (settings().devices == 0) return refuse(cudaErrorNoDevice);
  *count = settings().devices;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (!is_device(device)) return refuse(settings().devices == 0 ? cudaErrorNoDevice : cudaErrorInvalidDevice);
  current_device() = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  if (settings().devices == 0) return refuse(cudaErrorNoDevice);
  *device = current_device();
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*function*/) {
  if (std::getenv("REEL_EMULATOR_NO_CODE")) return refuse(cudaErrorNoKernelImageForDevice);
  *attributes = {};
  attributes->maxThreadsPerBlock = most_threads;
  attributes->ptxVersion = settings().capability;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (!is_device(device)) return refuse(cudaErrorInvalidDevice);
  cudaDeviceProp& p = *properties;
  p = {};
  std::strcpy(p.name, "Emulated device");
  p.totalGlobalMem = settings().memory;
  p.major = settings().capability / 10;
  p.minor = settings().capability % 10;
  p.multiProcessorCount = 4;
  p.warpSize = 32;
  p.regsPerBlock = 65536;
  p.maxThreadsPerBlock = most_threads;
  p.maxThreadsPerMultiProcessor = 2 * most_threads;
  p.sharedMemPerBlock = plain_shared_bytes;
  p.sharedMemPerBlockOptin = optional_shared_bytes();
  p.canMapHostMemory = 1;
  p.unifiedAddressing = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp p;
  if (const cudaError_t status = cudaGetDeviceProperties(&p, device)) return status;
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = p.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = p.minor; break;
    case cudaDevAttrMultiProcessorCount: *value = p.multiProcessorCount; break;
    case cudaDevAttrWarpSize: *value = p.warpSize; break;
    case cudaDevAttrMaxThreadsPerBlock: *value = p.maxThreadsPerBlock; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = p.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = p.sharedMemPerBlock; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = p.sharedMemPerBlockOptin; break;
    case cudaDevAttrCanMapHostMemory: *value = p.canMapHostMemory; break;
    case cudaDevAttrUnifiedAddressing: *value = p.unifiedAddressing; break;
    default: return refuse(cudaErrorInvalidValue, "this attribute is not emulated");
  }
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
