#include <png.h>

#include <cstdio>
#include <cstring>

#include "image/codecs.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/image.hpp"

namespace reel::data {
namespace {

class PngReader {
 public:
  explicit PngReader(std::span<const std::byte> bytes) : rest_(bytes) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  DecodedImage decode() {
    int passes = 0;
    guard([&] {
      png_ =
          png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
      info_ = png_create_info_struct(png_);
      if (!info_) throw std::bad_alloc();
      png_set_read_fn(png_, this, on_read);
      png_read_info(png_, info_);
      png_set_expand(png_);  // palettes, fewer than 8 bits, and a transparent colour
      png_set_scale_16(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const std::int64_t height = png_get_image_height(png_, info_);
    const std::int64_t width = png_get_image_width(png_, info_);
    check_image_size(height, width);
    DecodedImage image{empty({height, width, png_get_channels(png_, info_)}, {.dtype = uint8})};
    auto* const pixels = image.pixels.data_ptr<std::uint8_t>();
    const std::int64_t row_size = image.pixels.numel() / height;
    guard([&] {
      for (std::int64_t row = 0; row < passes * height; ++row)
        png_read_row(png_, pixels + row % height * row_size, nullptr);
      png_read_end(png_, info_);
    });
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png_, info_, &exif_size, &exif) != 0)
      image.orientation = exif_orientation({exif, exif_size});
    return image;
  }

 private:
  template <class Calls>
  void guard(const Calls& calls) {
    if (!completes(jump_, calls)) fail("is a damaged PNG file ({}); replace it, or remove it", &reason_[0]);
  }

  [[noreturn]] static void on_error(png_structp png, png_const_charp reason) {
    auto& reader = *static_cast<PngReader*>(png_get_error_ptr(png));
    std::snprintf(reader.reason_, sizeof reader.reason_, "%s", reason);
    std::longjmp(reader.jump_, 1);
  }

  static void on_read(png_structp png, png_bytep out, std::size_t size) {
    std::span<const std::byte>& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "it is cut short");
    std::memcpy(out, rest.data(), size);
    rest = rest.subspan(size);
  }

  std::span<const std::byte> rest_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::jmp_buf jump_;
  char reason_[200] = {};
};

}  // namespace

DecodedImage decode_png(std::span<const std::byte> bytes) { return PngReader(bytes).decode(); }

std::vector<std::byte> encode_png(const Tensor& image) {
  const Tensor pixels = convert_image(image, ImageMode::unchanged).permute({1, 2, 0}).contiguous();
  constexpr png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image header{.version = PNG_IMAGE_VERSION,
                   .width = static_cast<png_uint_32>(image.size(2)),
                   .height = static_cast<png_uint_32>(image.size(1)),
                   .format = formats[image.size(0) - 1]};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels.data_ptr(), 0, nullptr) == 0)
    fail("encode_png: {}", &header.message[0]);
  bytes.resize(size);
  return bytes;
}

}  // namespace reel::data
