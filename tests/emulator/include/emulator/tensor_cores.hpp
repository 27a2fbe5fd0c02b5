#pragma once

#include <cstdint>
#include <cstring>

// In place of kernels/cuda/src/warp_instructions.cuh: PTX's ldmatrix and mma.m16n8k16.

namespace reel::emulator {

void load_squares(std::uint32_t (&squares)[4], const void* row, bool transposed);
/// `a` and `b` are the lane's elements, in the order of their registers.
void multiply_squares(float (&sums)[4], const float (&a)[8], const float (&b)[4]);

}  // namespace reel::emulator

namespace reel::kernels::cuda {

template <bool transposed>
void load_squares(std::uint32_t (&squares)[4], const void* row) {
  emulator::load_squares(squares, row, transposed);
}

template <class Half>
void multiply_squares(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b_left,
                      std::uint32_t b_right) {
  const std::uint32_t words[] = {a[0], a[1], a[2], a[3], b_left, b_right};
  Half halves[12];
  std::memcpy(static_cast<void*>(halves), words, sizeof words);
  float of_a[8];
  float of_b[4];
  for (int i = 0; i < 12; ++i) (i < 8 ? of_a[i] : of_b[i - 8]) = float(halves[i]);
  emulator::multiply_squares(sums, of_a, of_b);
}

}  // namespace reel::kernels::cuda
