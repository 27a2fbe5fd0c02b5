// Each lane lays its part of the operands out for the others, by the tables of the PTX manual.

#include "emulator/tensor_cores.hpp"

#include "devices.hpp"
#include "emulator/emulator.hpp"
#include "emulator/threads.hpp"
#include "traps.hpp"

namespace reel::emulator {
namespace {

struct Operands {
  const std::uint16_t* rows[warpSize];
  float a[16][16];  ///< [m][k]
  float b[16][8];   ///< [k][n]
};

Operands& operands_of_warp() {
  static Operands of_warps[most_threads / warpSize];
  return of_warps[((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / warpSize];
}

void meet_all_lanes() {
  if (meet_warp(~0U, true) != ~0U) trap("a matrix instruction in a warp that has fewer than 32 live lanes");
}

}  // namespace

void load_squares(std::uint32_t (&squares)[4], const void* row, bool transposed) {
  if (reinterpret_cast<std::uintptr_t>(row) % 16 != 0)
    trap("ldmatrix of a row that is not aligned to 16 bytes");
  Operands& warp = operands_of_warp();
  warp.rows[lane()] = static_cast<const std::uint16_t*>(row);
  meet_all_lanes();
  const int group = lane() / 4;
  const int place = lane() % 4 * 2;
  for (int square = 0; square < 4; ++square) {
    const auto element = [&](int i) -> std::uint32_t {
      return transposed ? warp.rows[8 * square + place + i][group] : warp.rows[8 * square + group][place + i];
    };
    squares[square] = element(0) | element(1) << 16U;
  }
  meet_all_lanes();
}

void multiply_squares(float (&sums)[4], const float (&a)[8], const float (&b)[4]) {
  if (settings().capability < 80) trap("mma.m16n8k16 needs compute capability 8.0");
  Operands& warp = operands_of_warp();
  const int group = lane() / 4;
  const int place = lane() % 4 * 2;
  for (int i = 0; i < 8; ++i) warp.a[group + i / 2 % 2 * 8][place + i % 2 + i / 4 * 8] = a[i];
  for (int i = 0; i < 4; ++i) warp.b[place + i % 2 + i / 2 * 8][group] = b[i];
  meet_all_lanes();
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 16; ++k) sums[i] += warp.a[group + i / 2 * 8][k] * warp.b[k][place + i % 2];
  }
  meet_all_lanes();
}

}  // namespace reel::emulator
