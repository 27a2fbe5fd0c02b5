#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "reel/core/geometry.hpp"

namespace reel::kernels::cpu {

/// Handing work to another thread takes a few microseconds, as does a simple loop over this many elements.
inline constexpr std::int64_t elements_per_piece = 16384;

/// How many items of `size` elements each make one piece.
constexpr std::int64_t items_per_piece(std::int64_t size) {
  return std::max<std::int64_t>(1, elements_per_piece / std::max<std::int64_t>(size, 1));
}

/// Arithmetic on subnormal numbers can be a hundred times slower, and gradients and moments decay into that
/// range. The heavy kernels take them for zero; element-wise ones and reductions keep them, as PyTorch does.
enum class Subnormals : std::uint8_t { keep, flush };

/// One thread's run of neighbouring pieces, on a cache line of its own.
struct alignas(64) Share {
  std::int64_t next;
  std::int64_t end;
};

/// The pieces that fall to one thread. It starts on a share of its own. With two threads that is the same one
/// in every kernel, so it finds the last one's results in its own cache. Then it helps with the others, so a
/// thread that is absent delays nothing.
class Pieces {
 public:
  Pieces(std::span<Share> shares, std::size_t own) : shares_(shares), at_(own), shares_left_(shares.size()) {}
  /// The number of the next piece, or -1 when all are taken.
  std::int64_t take();

 private:
  std::span<Share> shares_;
  std::size_t at_;
  std::size_t shares_left_;
};

void run_workers(std::int64_t pieces, Subnormals subnormals, void (*work)(const void*, Pieces&),
                 const void* context);

/// Calls `work(Pieces&)` on some threads, which among them take each of `count` pieces once. `work` must not
/// throw, and must not read the caller's thread-locals.
template <class Work>
void share_out(std::int64_t count, Subnormals subnormals, const Work& work) {
  run_workers(
      count, subnormals,
      [](const void* context, Pieces& pieces) { (*static_cast<const Work*>(context))(pieces); }, &work);
}

/// Calls `body(begin, end)` for each run of `grain` items out of `count`, on any thread and in any order.
/// The pieces do not depend on the number of threads, so neither do the results.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, Subnormals subnormals, const Body& body) {
  if (count <= 0) return;
  if (count <= grain && subnormals == Subnormals::keep) return body(std::int64_t{0}, count);
  share_out(ceil_div(count, grain), subnormals, [&](Pieces& pieces) {
    for (std::int64_t piece = pieces.take(); piece >= 0; piece = pieces.take())
      body(piece * grain, std::min(count, (piece + 1) * grain));
  });
}

/// What one piece may use of `scratch`.
inline constexpr std::size_t scratch_bytes = std::size_t{1} << 20U;
/// Memory that belongs to the calling thread, and so stays in its core's cache from one piece to the next.
std::byte* scratch();

}  // namespace reel::kernels::cpu
