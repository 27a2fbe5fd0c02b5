#include "cpu/winograd_tiles.hpp"

namespace reel::kernels::cpu {
namespace {

/// A rectangle of one image's pixels, which may reach outside it.
struct Pixels {
  const Array& images;
  const TileRange& range;
  std::int64_t image, top, left, height, width;

  bool are_plain() const {
    return images.dtype() == float32 && top >= 0 && left >= 0 && top + height <= images.size(2) &&
           left + width <= images.size(3);
  }
  /// A row for each pixel, from this one rightwards.
  Block line(std::int64_t y, std::int64_t x) const {
    const std::int64_t pixel = (image * images.size(2) + y) * images.size(3) + x;
    return Block{images.data(), images.dtype(), images.size(1)}.at(pixel, range.first_channel);
  }
  Squares in_place() const {
    const std::int64_t step = images.size(1);
    return {static_cast<float*>(line(top, left).data), images.size(3) * step, step, 2 * step};
  }
  Squares in(float* patch) const {
    return {patch, width * range.channels, range.channels, 2 * range.channels};
  }

  /// With zeros for what is outside.
  void copy_to(float* patch) const {
    const std::int64_t first = std::clamp<std::int64_t>(-left, 0, width);
    const std::int64_t end = std::clamp(images.size(3) - left, first, width);
    const std::int64_t channels = range.channels;
    for (std::int64_t y = top; y < top + height; ++y, patch += width * channels) {
      if (y < 0 || y >= images.size(2) || first == end) {
        std::fill_n(patch, width * channels, 0.0F);
        continue;
      }
      std::fill_n(patch, first * channels, 0.0F);
      copy_block({patch + first * channels, float32, channels}, line(y, left + first), end - first, channels);
      std::fill_n(patch + end * channels, (width - end) * channels, 0.0F);
    }
  }
  /// Without what is below the image, or to its right.
  void copy_from(float* patch) const {
    for (std::int64_t y = top; y < std::min(top + height, images.size(2));
         ++y, patch += width * range.channels)
      copy_block(line(y, left), {patch, float32, range.channels}, std::min(width, images.size(3) - left),
                 range.channels);
  }
};

}  // namespace

/// Tiles side by side, and the first pixel of the first.
struct Tiles::Run {
  std::int64_t image, top, left, count;
};

Tiles::Run Tiles::run_at(std::int64_t tile, std::int64_t most) const {
  const std::int64_t row = tile / across_;
  const std::int64_t column = tile % across_;
  return {row / down_, 2 * (row % down_), 2 * column, std::min(most, across_ - column)};
}

void Tiles::read(Transform transform, const Points& to, const Array& images, Size2d corner,
                 const TileRange& range, float* patch) const {
  const std::int64_t overlap = transform == Transform::input ? 2 : 0;
  for (std::int64_t done = 0; done < range.count;) {
    const Run run = run_at(range.first + done, range.count - done);
    const Pixels pixels{images,
                        range,
                        run.image,
                        run.top + corner.height,
                        run.left + corner.width,
                        2 + overlap,
                        2 * run.count + overlap};
    const bool are_plain = pixels.are_plain();
    if (!are_plain) pixels.copy_to(patch);
    transform_squares(transform, to.squares().from(done), are_plain ? pixels.in_place() : pixels.in(patch),
                      run.count, range.channels);
    done += run.count;
  }
}

void Tiles::transform_outputs(const Array& out, const Points& from, const TileRange& range,
                              float* patch) const {
  for (std::int64_t done = 0; done < range.count;) {
    const Run run = run_at(range.first + done, range.count - done);
    const Pixels pixels{out, range, run.image, run.top, run.left, 2, 2 * run.count};
    const bool are_plain = pixels.are_plain();
    transform_squares(Transform::output, are_plain ? pixels.in_place() : pixels.in(patch),
                      from.squares().from(done), run.count, range.channels);
    if (!are_plain) pixels.copy_from(patch);
    done += run.count;
  }
}

}  // namespace reel::kernels::cpu
