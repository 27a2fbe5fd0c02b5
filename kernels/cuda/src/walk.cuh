#pragma once

#include <cstdlib>

#include "loop_plan.hpp"
#include "values.cuh"

/// Unrolls a short loop, so that the arrays that it indexes can live in registers.
#ifdef __CUDA_ARCH__
#define REEL_UNROLL _Pragma("unroll")
#define REEL_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define REEL_UNROLL
#define REEL_DO_NOT_UNROLL
#endif

namespace reel::kernels::cuda {

/// Neighbours in memory that one instruction loads or stores.
template <class T, int width>
struct alignas(sizeof(T) * width) Pack {
  T lanes[width];
};

/// Whether each row of an operand of the plan, which starts at `values`, is made of aligned packs.
inline bool has_packs(const LoopPlan& plan, int operand, Values values, std::int64_t width) {
  const auto address = reinterpret_cast<std::uintptr_t>(values.data);
  if (plan.strides[operand][0] != 1 || address % (width * element_size(values.dtype)) != 0) return false;
  for (int dim = 1; dim < plan.rank; ++dim) {
    if (plan.sizes[dim] > 1 && plan.strides[operand][dim] % width != 0) return false;
  }
  return true;
}

/// The loops of a plan, for threads that each find their own place in them.
template <int operands>
struct Walk {
  struct Place {
    std::int64_t offsets[operands];
    std::int64_t column;  ///< the step of the innermost loop
  };

  /// The innermost loop takes `width` elements a step, and its last step what is left.
  explicit Walk(const LoopPlan& plan, std::int64_t width = 1) {
    std::int64_t reach = 0;
    for (int dim = 0; dim < plan.rank; ++dim) {
      if (dim > 0 && plan.sizes[dim] == 1) continue;
      const std::int64_t step = dim == 0 ? width : 1;
      sizes[rank] = (plan.sizes[dim] + step - 1) / step;
      for (int operand = 0; operand < operands; ++operand) {
        strides[operand][rank] = plan.strides[operand][dim] * step;
        reach += (sizes[rank] - 1) * std::abs(strides[operand][rank]);
      }
      count *= sizes[rank++];
    }
    fits_32_bits = count <= INT32_MAX && reach <= INT32_MAX;
  }

  __device__ Place operator[](std::int64_t step) const {
    return fits_32_bits ? locate<std::int32_t>(step) : locate<std::int64_t>(step);
  }

  /// A card has no instruction for dividing, and takes several times as long over 64 bits.
  template <class Index>
  __device__ Place locate(std::int64_t step) const {
    using Unsigned = std::make_unsigned_t<Index>;
    Index offsets[operands] = {};
    Place place = {};
    auto left = static_cast<Unsigned>(step);
    for (int dim = 0; dim < rank; ++dim) {
      const auto size = static_cast<Unsigned>(sizes[dim]);
      const Unsigned outer = dim + 1 < rank ? left / size : 0;
      const auto position = static_cast<Index>(left - outer * size);
      if (dim == 0) place.column = position;
      REEL_UNROLL
      for (int i = 0; i < operands; ++i) offsets[i] += position * static_cast<Index>(strides[i][dim]);
      left = outer;
    }
    REEL_UNROLL
    for (int i = 0; i < operands; ++i) place.offsets[i] = offsets[i];
    return place;
  }

  std::int64_t count = 1;  ///< of steps, in all the loops together
  std::int64_t sizes[max_rank] = {};
  std::int64_t strides[operands][max_rank] = {};
  int rank = 0;
  bool fits_32_bits = false;
};

}  // namespace reel::kernels::cuda
