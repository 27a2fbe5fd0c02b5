#pragma once

// What nvcc gives a `.cu` file, for a C++ compiler. It is included before the file's first line.

// CUDA's headers define this as nothing unless it is defined. One block runs at a time, so one copy does. The
// tag marks the variable in the table of symbols, where the emulator finds it.
#define __shared__ static __attribute__((abi_tag("reel_shared")))

#include <cuda_runtime.h>

#undef __launch_bounds__
#define __launch_bounds__(...)

#include "emulator/intrinsics.hpp"
#include "emulator/launch.hpp"
#include "emulator/tensor_cores.hpp"

// CUDA's headers keep this form for nvcc.
template <class... Parameters>
// NOLINTNEXTLINE(readability-identifier-naming)
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

#define REEL_CUDA_LAUNCH(kernel, blocks, threads, shared_bytes, stream, ...) \
  reel::emulator::launch(kernel, {blocks, threads, shared_bytes, stream} __VA_OPT__(, ) __VA_ARGS__)
#define REEL_CUDA_SHARED_BYTES(name) unsigned char* const name = reel::emulator::dynamic_shared_memory()
