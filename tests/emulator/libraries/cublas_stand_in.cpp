// cuBLAS's handle, and its calls for products.

#include <cublas_v2.h>

#include "common.hpp"
#include "cublas_product.hpp"

struct cublasContext : reel::emulator::Handle {  // NOLINT(readability-identifier-naming): cuBLAS's name
  using Handle::Handle;
  int math_mode = CUBLAS_DEFAULT_MATH;
};

namespace reel::emulator {
namespace {

constexpr int invalid = CUBLAS_STATUS_INVALID_VALUE;
constexpr int unsupported = CUBLAS_STATUS_NOT_SUPPORTED;

cublasStatus_t create(cublasHandle_t* handle) {
  return answer<cublasStatus_t>([&] { *handle = new cublasContext(CUBLAS_STATUS_NOT_INITIALIZED); });
}

cublasStatus_t destroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_stream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_math_mode(cublasHandle_t handle, cublasMath_t mode) {
  return answer<cublasStatus_t>([&] {
    const int kind = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    require(kind == CUBLAS_DEFAULT_MATH || kind == CUBLAS_TF32_TENSOR_OP_MATH, invalid,
            "this math mode may change the precision");
    handle->math_mode = mode;
  });
}

/// The real library names only the status.
const char* status_string(cublasStatus_t /*status*/) { return last_objection().c_str(); }

cublasStatus_t batched_gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                            std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
                            cudaDataType a_type, std::int64_t lda, long long stride_a, const void* b,
                            cudaDataType b_type, std::int64_t ldb, long long stride_b, const void* beta,
                            void* c, cudaDataType c_type, std::int64_t ldc, long long stride_c,
                            std::int64_t batches, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return answer<cublasStatus_t>([&] {
    handle->check(CUBLAS_STATUS_EXECUTION_FAILED);
    require(algorithm == CUBLAS_GEMM_DEFAULT, unsupported, "numbered algorithms differ from card to card");
    const auto is_in_mode = [&](int mode) { return (handle->math_mode & mode) == mode; };
    queue_product(handle->stream,
                  {.m = m,
                   .n = n,
                   .k = k,
                   .batches = batches,
                   .a = {a, a_type, transa, lda, stride_a},
                   .b = {b, b_type, transb, ldb, stride_b},
                   .c = {c, c_type, CUBLAS_OP_N, ldc, stride_c},
                   .alpha = alpha,
                   .beta = beta,
                   .compute = compute,
                   .in_tf32 = is_in_mode(CUBLAS_TF32_TENSOR_OP_MATH),
                   .sums_stay_wide = is_in_mode(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)});
  });
}

cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, std::int64_t m,
                    std::int64_t n, std::int64_t k, const void* alpha, const void* a, cudaDataType a_type,
                    std::int64_t lda, const void* b, cudaDataType b_type, std::int64_t ldb, const void* beta,
                    void* c, cudaDataType c_type, std::int64_t ldc, cublasComputeType_t compute,
                    cublasGemmAlgo_t algorithm) {
  return batched_gemm(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                      c_type, ldc, 0, 1, compute, algorithm);
}

}  // namespace

Functions cublas_functions() {
  return {
      REEL_STAND_IN(cublasCreate_v2, create),
      REEL_STAND_IN(cublasDestroy_v2, destroy),
      REEL_STAND_IN(cublasSetStream_v2, set_stream),
      REEL_STAND_IN(cublasSetMathMode, set_math_mode),
      REEL_STAND_IN(cublasGetStatusString, status_string),
      REEL_STAND_IN(cublasGemmEx_64, gemm),
      REEL_STAND_IN(cublasGemmStridedBatchedEx_64, batched_gemm),
  };
}

}  // namespace reel::emulator
