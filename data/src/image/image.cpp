#include "reel/data/image.hpp"

#include <algorithm>
#include <string_view>

#include "image/codecs.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"

namespace reel::data {
namespace {

constexpr std::size_t largest_file = std::size_t{2} << 30U;

/// EXIF's 5 to 8 are 1 to 4 after a transposition.
Tensor upright(Tensor image, int orientation) {
  if (orientation > 4) image = image.transpose(1, 2);
  const int mirroring = (orientation - 1) % 4;
  if (mirroring == 1 || mirroring == 2) image = flip(image, {2});
  return mirroring >= 2 ? flip(image, {1}) : image;
}

Tensor decode(std::span<const std::byte> bytes, const ImageOptions& options) {
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const bool is_png = start.starts_with("\x89PNG");
  if (!is_png && !start.starts_with("\xFF\xD8"))
    fail("is {}; replace it, or remove it", bytes.empty() ? "empty" : "neither a PNG nor a JPEG image");
  const DecodedImage decoded = is_png ? decode_png(bytes) : decode_jpeg(bytes, options.min_size);
  const Tensor image = convert_image(decoded.pixels.permute({2, 0, 1}), options.mode);
  return options.apply_exif_orientation ? upright(image, decoded.orientation) : image;
}

/// ITU-R 601's weights, in 16 bits.
Tensor brightness(const Tensor& image) {
  const Tensor colours = image.permute({1, 2, 0}).contiguous();
  const std::int64_t channels = image.size(0);
  Tensor gray = empty({1, image.size(1), image.size(2)}, {.dtype = uint8});
  const auto* colour = colours.data_ptr<std::uint8_t>();
  for (std::uint8_t& pixel : gray.span<std::uint8_t>()) {
    pixel = (19595 * colour[0] + 38470 * colour[1] + 7471 * colour[2] + 32768) >> 16;
    colour += channels;
  }
  return gray;
}

}  // namespace

void check_image_size(std::int64_t height, std::int64_t width) {
  if (height * width > max_image_pixels)
    fail("has {} by {} pixels, more than the limit of {}; shrink it", width, height, max_image_pixels);
}

Tensor convert_image(const Tensor& image, ImageMode mode) {
  if (image.dtype() != uint8 || image.dim() != 3 || image.size(0) > 4 || image.numel() == 0 ||
      image.device().is_cuda()) {
    fail(
        "an image is uint8 [channels, height, width] on the CPU, with 1 to 4 channels, not {} {} on {}; for "
        "[height, width, channels], use permute({{2, 0, 1}})",
        image.dtype(), image.shape(), image.device());
  }
  const std::int64_t channels = image.size(0);
  if (mode == ImageMode::unchanged) return image;
  if (mode == ImageMode::gray) return channels < 3 ? image.narrow(0, 0, 1) : brightness(image);
  Tensor colours = channels < 3 ? image.narrow(0, 0, 1).repeat({3, 1, 1}) : image.narrow(0, 0, 3);
  if (mode == ImageMode::rgb) return colours;
  const Tensor last = image.narrow(0, channels - 1, 1);
  return cat({colours, channels % 2 == 0 ? last : full_like(last, 255)});
}

Tensor decode_image(std::span<const std::byte> bytes, const ImageOptions& options) {
  try {
    return decode(bytes, options);
  } catch (const Error& error) {
    fail("decode_image: the data {}", error.what());
  }
}

Tensor read_image(const std::filesystem::path& path, const ImageOptions& options) {
  try {
    const std::string bytes = read_bytes(path, largest_file);
    return decode(std::as_bytes(std::span(bytes)), options);
  } catch (const Error& error) {
    fail("'{}' {}", path.string(), error.what());
  }
}

}  // namespace reel::data
