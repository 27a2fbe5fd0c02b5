// cuBLASLt's descriptors, and its heuristic. That has no kernel for float64, and wants a workspace where the
// inner size is the largest, so that tests meet both.

#include <cublasLt.h>

#include <algorithm>
#include <cstring>

#include "common.hpp"
#include "cublas_product.hpp"
#include "emulator/emulator.hpp"

struct cublasLtContext : reel::emulator::Handle {  // NOLINT(readability-identifier-naming): cuBLAS's name
  using Handle::Handle;
};

namespace reel::emulator {
namespace {

constexpr int invalid = CUBLAS_STATUS_INVALID_VALUE;

struct Description : cublasLtMatmulDescOpaque_t {
  cublasComputeType_t compute{};
  cublasOperation_t transa = CUBLAS_OP_N;
  cublasOperation_t transb = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

struct Layout : cublasLtMatrixLayoutOpaque_t {
  cudaDataType type;
  std::int64_t rows, columns, leading;
};

/// An algorithm holds these, and serves only calls that keep to them.
struct Terms {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint32_t alignments[5] = {256, 256, 256, 256, 256};  ///< of A, B, C, D and the bias
};

struct Preference : cublasLtMatmulPreferenceOpaque_t {
  Terms terms;
};

template <class Own, class Opaque>
cublasStatus_t destroy(Opaque* descriptor) {
  delete static_cast<Own*>(descriptor);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
void read_attribute(T& into, const void* value, std::size_t size) {
  require(size == sizeof(T), invalid, "an attribute has the wrong size");
  std::memcpy(static_cast<void*>(&into), value, size);
}

cublasStatus_t create(cublasLtHandle_t* handle) {
  return answer<cublasStatus_t>([&] { *handle = new cublasLtContext(CUBLAS_STATUS_NOT_INITIALIZED); });
}

cublasStatus_t describe(cublasLtMatmulDesc_t* made, cublasComputeType_t compute, cudaDataType scale) {
  return answer<cublasStatus_t>([&] {
    require(scale == (compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F), invalid,
            "the factors' type does not follow the compute type");
    *made = new Description{{}, compute};
  });
}

cublasStatus_t set_attribute(cublasLtMatmulDesc_t descriptor, cublasLtMatmulDescAttributes_t attribute,
                             const void* value, std::size_t size) {
  return answer<cublasStatus_t>([&] {
    auto& own = static_cast<Description&>(*descriptor);
    switch (attribute) {
      case CUBLASLT_MATMUL_DESC_TRANSA: return read_attribute(own.transa, value, size);
      case CUBLASLT_MATMUL_DESC_TRANSB: return read_attribute(own.transb, value, size);
      case CUBLASLT_MATMUL_DESC_EPILOGUE: return read_attribute(own.epilogue, value, size);
      case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return read_attribute(own.bias, value, size);
      default: throw Objection{invalid, "the stand-in lacks this attribute"};
    }
  });
}

cublasStatus_t lay_out(cublasLtMatrixLayout_t* made, cudaDataType type, std::uint64_t rows,
                       std::uint64_t columns, std::int64_t leading) {
  *made = new Layout{{}, type, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns), leading};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t create_preference(cublasLtMatmulPreference_t* made) {
  *made = new Preference();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t prefer(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute,
                      const void* value, std::size_t size) {
  return answer<cublasStatus_t>([&] {
    Terms& terms = static_cast<Preference&>(*preference).terms;
    if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
      return read_attribute(terms.workspace_bytes, value, size);
    if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
      return read_attribute(terms.reductions, value, size);
    const int matrix = attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
    require(matrix >= 0 && matrix < 4, invalid, "the stand-in lacks this attribute");
    read_attribute(terms.alignments[matrix], value, size);
  });
}

bool is_aligned(const void* address, std::uint32_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

cublasStatus_t choose(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t descriptor, cublasLtMatrixLayout_t a,
                      cublasLtMatrixLayout_t /*b*/, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t /*d*/,
                      cublasLtMatmulPreference_t preference, int /*wanted*/,
                      cublasLtMatmulHeuristicResult_t* results, int* found) {
  count("cublasLtHeuristic");
  const auto& own = static_cast<Description&>(*descriptor);
  const auto& left = static_cast<Layout&>(*a);
  const auto& out = static_cast<Layout&>(*c);
  *found = own.compute == CUBLAS_COMPUTE_64F ? 0 : 1;
  Terms terms = static_cast<Preference&>(*preference).terms;
  const std::int64_t k = own.transa == CUBLAS_OP_N ? left.columns : left.rows;
  terms.workspace_bytes =
      k > std::max(out.rows, out.columns) ? std::min<std::uint64_t>(terms.workspace_bytes, 1024) : 0;
  while (!is_aligned(own.bias, terms.alignments[4])) terms.alignments[4] /= 2;
  results[0] = {};
  results[0].workspaceSize = terms.workspace_bytes;
  static_assert(sizeof terms <= sizeof results->algo);
  std::memcpy(&results->algo, &terms, sizeof terms);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t multiply(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor, const void* alpha,
                        const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                        cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                        cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                        const cublasLtMatmulAlgo_t* algorithm, void* workspace, std::size_t bytes,
                        cudaStream_t stream) {
  return answer<cublasStatus_t>([&] {
    handle->stream = stream;
    handle->check(CUBLAS_STATUS_EXECUTION_FAILED);
    const auto& own = static_cast<Description&>(*descriptor);
    const auto& left = static_cast<Layout&>(*a_layout);
    const auto& right = static_cast<Layout&>(*b_layout);
    const auto& out = static_cast<Layout&>(*c_layout);
    require(c == d && c_layout == d_layout, invalid, "the stand-in writes only in place");
    const auto sizes = [](const Layout& layout, cublasOperation_t operation) {
      return operation == CUBLAS_OP_N ? std::pair(layout.rows, layout.columns)
                                      : std::pair(layout.columns, layout.rows);
    };
    const auto [m, k] = sizes(left, own.transa);
    require(m == out.rows && sizes(right, own.transb) == std::pair(k, out.columns), invalid,
            "the sizes disagree");
    require(own.epilogue == (own.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT), invalid,
            "the epilogue and the bias disagree");

    Terms terms;
    std::memcpy(static_cast<void*>(&terms), algorithm, sizeof terms);
    require(terms.workspace_bytes == 0 || (bytes >= terms.workspace_bytes &&
                                           is_device_memory(workspace, bytes) && is_aligned(workspace, 256)),
            invalid, "the workspace is too small, or not aligned");
    const void* const addresses[] = {a, b, c, d, own.bias};
    require(std::ranges::equal(addresses, terms.alignments, is_aligned), invalid,
            "an address is less aligned than the heuristic was told");
    queue_product(stream,
                  {.m = m,
                   .n = out.columns,
                   .k = k,
                   .a = {a, left.type, own.transa, left.leading},
                   .b = {b, right.type, own.transb, right.leading},
                   .c = {c, out.type, CUBLAS_OP_N, out.leading},
                   .alpha = alpha,
                   .beta = beta,
                   .bias = own.bias,
                   .compute = own.compute,
                   .sums_stay_wide = (terms.reductions & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) == 0});
  });
}

}  // namespace

Functions cublas_lt_functions() {
  return {
      REEL_STAND_IN(cublasLtCreate, create),
      REEL_STAND_IN(cublasLtMatmulDescCreate, describe),
      REEL_STAND_IN(cublasLtMatmulDescDestroy, destroy<Description>),
      REEL_STAND_IN(cublasLtMatmulDescSetAttribute, set_attribute),
      REEL_STAND_IN(cublasLtMatrixLayoutCreate, lay_out),
      REEL_STAND_IN(cublasLtMatrixLayoutDestroy, destroy<Layout>),
      REEL_STAND_IN(cublasLtMatmulPreferenceCreate, create_preference),
      REEL_STAND_IN(cublasLtMatmulPreferenceDestroy, destroy<Preference>),
      REEL_STAND_IN(cublasLtMatmulPreferenceSetAttribute, prefer),
      REEL_STAND_IN(cublasLtMatmulAlgoGetHeuristic, choose),
      REEL_STAND_IN(cublasLtMatmul, multiply),
  };
}

}  // namespace reel::emulator
