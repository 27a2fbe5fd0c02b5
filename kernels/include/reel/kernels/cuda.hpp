#pragma once

#include <cstdint>
#include <string>

#include "reel/core/device.hpp"

// Any program may call these. It has a GPU only if it links reel::cuda and the machine has one.

namespace reel::cuda {

/// Whether this program can use a GPU.
bool is_available();
/// Why this program cannot use the device; empty if it can.
std::string why_unavailable(Device device = Device::cuda());
/// The number of GPUs; 0 without a driver or the CUDA back end.
int device_count();
/// Whether the device can be used and computes in bfloat16, as cards do from compute capability 8.0 on.
bool is_bf16_supported(Device device = Device::cuda());

/// What a GPU is.
struct DeviceProperties {
  std::string name;
  int major = 0;  ///< of the compute capability
  int minor = 0;
  std::int64_t total_memory = 0;  ///< in bytes
  int multi_processor_count = 0;
};

/// Throws Error for a device that this program cannot use.
const DeviceProperties& get_device_properties(Device device = Device::cuda());

/// Waits for the device's work, as reading a value does. Throws Error for the first index, label or
/// probability that its kernels found out of range since the last wait; the device stays usable.
void synchronize(Device device = Device::cuda());

// In bytes; 0 where there is no GPU.
/// Held by tensors now.
std::int64_t memory_allocated(Device device = Device::cuda());
/// The most that tensors have held since `reset_peak_memory_stats`.
std::int64_t max_memory_allocated(Device device = Device::cuda());
/// Taken from the driver: the tensors' blocks and the cached ones.
std::int64_t memory_reserved(Device device = Device::cuda());
/// Starts the peak again from what is in use now.
void reset_peak_memory_stats(Device device = Device::cuda());
/// Returns every device's cached blocks to the driver, for other programs to use.
void empty_cache();

/// Whether float32 products and convolutions may round their inputs to 10 bits, to run on tensor cores. At
/// first they may not.
bool allow_tf32();
/// Sets `allow_tf32`.
void set_allow_tf32(bool allowed);
/// Whether cuDNN is kept to algorithms that give the same bits in every run. At first it is not.
bool cudnn_deterministic();
/// Sets `cudnn_deterministic`.
void set_cudnn_deterministic(bool deterministic);

}  // namespace reel::cuda
