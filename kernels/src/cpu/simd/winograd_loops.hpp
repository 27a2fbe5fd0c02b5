#pragma once

#include <cstdint>

// The small linear maps of Note [Winograd], on many channels at once.

namespace reel::kernels::cpu {

/// A run of small squares, each element of which is a row of channels. Steps are in floats.
struct Squares {
  float* data;
  std::int64_t row_step, column_step, square_step;
  /// The channels lie in panels, as those of a packed B do; by default, in one. For results only.
  std::int64_t panel_width = std::int64_t{1} << 30U;
  std::int64_t panel_step = 0;

  Squares from(std::int64_t square) const {
    Squares later = *this;
    later.data += square * square_step;
    return later;
  }
};

/// Each maps the columns of a square, and then its rows.
enum class Transform : std::uint8_t {
  input,        ///< 4 x 4 pixels to the 4 x 4 points
  filter,       ///< 3 x 3 taps to the points
  output,       ///< the points to 2 x 2 pixels
  output_grad,  ///< the transpose of `output`
  filter_grad,  ///< the transpose of `filter`
};

/// The channels are a whole number of vectors.
void transform_squares(Transform transform, const Squares& to, const Squares& from, std::int64_t count,
                       std::int64_t channels);

}  // namespace reel::kernels::cpu
