#pragma once

#include <cublas_v2.h>

#include <optional>

#include "reel/core/array.hpp"
#include "reel/kernels/cuda.hpp"
#include "shared_library.hpp"

// Arrays in the terms of cuBLAS and cuBLASLt. The first library brings the second with it.

#define CUBLAS(name) REEL_LIBRARY_FUNCTION(cublas, name)

namespace reel::kernels::cuda {

inline cudaDataType data_type(const Array& array) {
  switch (array.dtype()) {
    case float16: return CUDA_R_16F;
    case bfloat16: return CUDA_R_16BF;
    case float64: return CUDA_R_64F;
    default: return CUDA_R_32F;
  }
}

inline cublasComputeType_t compute_type_for(DType dtype) {
  if (dtype == float64) return CUBLAS_COMPUTE_64F;
  return dtype == float32 && reel::cuda::allow_tf32() ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

/// How cuBLAS, whose matrices are column-major, can read the transposes of the matrices of a stack.
struct Reading {
  cublasOperation_t operation;
  std::int64_t leading_dimension;
};

/// The step between lines, if each is dense and they do not overlap. An axis of size 1 may have any stride.
inline std::optional<std::int64_t> line_step(const Array& stack, int across, int along) {
  const std::int64_t length = stack.size(along);
  if (length != 1 && stack.stride(along) != 1) return {};
  if (stack.size(across) == 1) return length;
  if (stack.stride(across) < length) return {};
  return stack.stride(across);
}

inline std::optional<Reading> reading_of(const Array& stack) {
  const int last = stack.rank() - 1;
  if (const auto step = line_step(stack, last - 1, last)) return Reading{CUBLAS_OP_N, *step};
  if (const auto step = line_step(stack, last, last - 1)) return Reading{CUBLAS_OP_T, *step};
  return {};
}

}  // namespace reel::kernels::cuda
