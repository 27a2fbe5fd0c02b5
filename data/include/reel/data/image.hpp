#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "reel/autograd/tensor.hpp"

// PNG and JPEG files. An image is a uint8 tensor [channels, height, width] on the CPU, as in torchvision.

namespace reel::data {

/// An image with more pixels is refused.
inline constexpr std::int64_t max_image_pixels = 250'000'000;

/// The channels that an image is given. Alpha is dropped where there is no channel for it.
enum class ImageMode : std::uint8_t { unchanged, gray, rgb, rgba };

/// How to decode an image.
struct ImageOptions {
  /// `unchanged` gives a palette's colours, RGB for CMYK, and alpha wherever the file has transparency.
  ImageMode mode = ImageMode::rgb;
  /// Turns a photo the way that its camera was held.
  bool apply_exif_orientation = true;
  /// Unless it is 0, a JPEG may be shrunk as it is decoded, which is faster, while both sides keep this size.
  std::int64_t min_size = 0;
};

/// The file's contents decide its format, not its name. 16 bits are rounded to 8. Throws Error, with the
/// path, for one that is damaged or cut short.
Tensor read_image(const std::filesystem::path& path, const ImageOptions& options = {});
/// `read_image` for a file's bytes.
Tensor decode_image(std::span<const std::byte> bytes, const ImageOptions& options = {});

/// Gives an image of 1 to 4 channels (gray, gray with alpha, RGB, RGBA) those of a mode.
Tensor convert_image(const Tensor& image, ImageMode mode);

/// The bytes of a PNG file of an image.
std::vector<std::byte> encode_png(const Tensor& image);

}  // namespace reel::data
