#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <mutex>

#include "caching_allocator.hpp"
#include "faults.hpp"
#include "staging.hpp"

// Also declared in launch.cuh, which only a .cu file can include.
namespace reel::cuda {
cudaStream_t current_stream(Device device);
void check(cudaError_t status, const char* what);
}  // namespace reel::cuda

namespace reel::kernels::cuda {

using reel::cuda::check;
using reel::cuda::current_stream;

/// What reel keeps for one device. Making it calls no CUDA function, and it is never destroyed: static
/// tensors are freed after main, when the driver may be gone.
class Context {
 public:
  explicit Context(Device device) : allocator(device), staging(device), faults(device), device_(device) {}

  /// Also makes the device the thread's current one.
  cudaStream_t stream();
  /// Waits for the stream.
  void wait();
  /// Waits for the stream, and throws the first fault that its kernels have found.
  void synchronize();

  CachingAllocator allocator;
  Staging staging;
  Faults faults;
  /// The compute capability that the card's kernels were compiled for, as 80 for 8.0. Its own may be higher.
  int code_capability = 0;

 private:
  Device device_;
  std::mutex opening_;
  std::atomic<cudaStream_t> stream_{nullptr};
};

/// Throws Error for a device that this program cannot use.
Context& context(Device device);

}  // namespace reel::kernels::cuda
