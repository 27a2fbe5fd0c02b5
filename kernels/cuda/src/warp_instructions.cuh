#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

// The two instructions through which a warp uses the tensor cores. All 32 lanes must call them. A matrix is
// spread over the warp in squares of 8 x 8: lane l holds the pair at row l / 4, from column 2 * (l % 4) on.
// Only nvcc reads them, so a test that runs kernels on the CPU gives its own.

#ifdef __CUDACC__
namespace reel::kernels::cuda {

/// Reads four squares of 16-bit numbers from shared memory. Lane l names row l % 8 of square l / 8.
template <bool transposed>
__device__ void load_squares(std::uint32_t (&squares)[4], const void* row) {
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(row));
#define REEL_LDMATRIX(form)                                                               \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])   \
               : "r"(address)                                                             \
               : "memory")
  if constexpr (transposed) {
    REEL_LDMATRIX(".trans");
  } else {
    REEL_LDMATRIX("");
  }
#undef REEL_LDMATRIX
}

/// sums += a b^T. The sums are 16 x 8, the upper square first; a is 16 x 16, in squares from the upper left
/// down; b is 8 x 16. It needs compute capability 8.0.
template <class Half>
__device__ void multiply_squares(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b_left,
                                 std::uint32_t b_right) {
#if __CUDA_ARCH__ >= 800
#define REEL_MMA(type)                                                                \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right))
  if constexpr (std::is_same_v<Half, __half>) {
    REEL_MMA("f16");
  } else {
    REEL_MMA("bf16");
  }
#undef REEL_MMA
#else
  __trap();
#endif
}

}  // namespace reel::kernels::cuda
#endif
