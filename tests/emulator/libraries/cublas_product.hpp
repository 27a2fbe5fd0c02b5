#pragma once

#include <cublas_v2.h>

#include <cstdint>

// The product behind the stand-ins for cuBLAS and cuBLASLt.

namespace reel::emulator {

/// Column-major.
struct Matrices {
  const void* first;
  cudaDataType type;
  cublasOperation_t operation;
  std::int64_t leading;
  std::int64_t stride = 0;
};

/// C = alpha op(A) op(B) + beta C + bias, where op(A) is m by k, and the bias has a value for each row.
struct Product {
  std::int64_t m, n, k;
  std::int64_t batches = 1;
  Matrices a, b, c;
  const void *alpha, *beta;
  const void* bias = nullptr;
  cublasComputeType_t compute;
  bool in_tf32 = false;
  bool sums_stay_wide = false;
};

/// Throws an Objection at a broken rule.
void queue_product(cudaStream_t stream, const Product& product);

}  // namespace reel::emulator
