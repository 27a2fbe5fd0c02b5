#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"
#include "reel/core/fail.hpp"

namespace reel::data {

/// Throws Error unless the transforms take this image, and can give it this size.
inline void check_image(const char* op, const Tensor& image, std::int64_t height = 1,
                        std::int64_t width = 1) {
  if (image.dim() != 3 || image.numel() == 0 || (image.dtype() != uint8 && image.dtype() != float32) ||
      image.device().is_cuda()) {
    fail("{}: {} {} on {} is no image; give uint8 or float32 [channels, height, width] on the CPU", op,
         image.dtype(), image.shape(), image.device());
  }
  if (height < 1 || width < 1) fail("{}: a size of {} by {} is empty; give 1 or more", op, height, width);
}

}  // namespace reel::data
