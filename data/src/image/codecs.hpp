#pragma once

#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <span>

#include "reel/autograd/tensor.hpp"

// What the decoders share. Their messages go on from the file's name.

namespace reel::data {

struct DecodedImage {
  /// uint8 [height, width, channels]
  Tensor pixels;
  /// EXIF's number, from 1 to 8.
  int orientation = 1;
};

DecodedImage decode_png(std::span<const std::byte> bytes);
DecodedImage decode_jpeg(std::span<const std::byte> bytes, std::int64_t min_size);

/// Throws Error for an image beyond the limit.
void check_image_size(std::int64_t height, std::int64_t width);

/// From EXIF's TIFF structure; 1 where it says nothing, or is damaged.
int exif_orientation(std::span<const unsigned char> exif);

/// libpng and libjpeg report an error by a jump, which runs no destructor, so `calls` must own nothing.
template <class Calls>
bool completes(std::jmp_buf& on_error, const Calls& calls) {
  if (setjmp(on_error) != 0) return false;
  calls();
  return true;
}

}  // namespace reel::data
