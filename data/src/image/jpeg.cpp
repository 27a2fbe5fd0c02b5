#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

// After <cstdio>, which they need, and in this order.
#include <jpeglib.h>
//
#include <jerror.h>

#include "image/codecs.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::data {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;

/// Files hold the inks inverted, as Photoshop writes them, so each colour is a product.
Tensor rgb_of_cmyk(const Tensor& inks) {
  Tensor colours = empty({inks.size(0), inks.size(1), 3}, {.dtype = uint8});
  const auto* ink = inks.data_ptr<std::uint8_t>();
  auto* colour = colours.data_ptr<std::uint8_t>();
  for (std::int64_t left = inks.numel() / 4; left > 0; --left, ink += 4) {
    for (int channel = 0; channel < 3; ++channel) *colour++ = (ink[channel] * ink[3] + 127) / 255;
  }
  return colours;
}

class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_warning;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  DecodedImage decode(std::span<const std::byte> bytes, std::int64_t min_size) {
    guard([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_save_markers(&jpeg_, exif_marker, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_image_size(jpeg_.image_height, jpeg_.image_width);
    const std::int64_t shorter = std::min(jpeg_.image_height, jpeg_.image_width);
    while (min_size > 0 && jpeg_.scale_denom < 8 && shorter / (2 * jpeg_.scale_denom) >= min_size)
      jpeg_.scale_denom *= 2;
    guard([&] { jpeg_start_decompress(&jpeg_); });

    DecodedImage image{
        empty({jpeg_.output_height, jpeg_.output_width, jpeg_.output_components}, {.dtype = uint8}),
        orientation()};
    auto* const pixels = image.pixels.data_ptr<std::uint8_t>();
    const std::int64_t row_size = image.pixels.numel() / jpeg_.output_height;
    guard([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = pixels + jpeg_.output_scanline * row_size;
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    if (jpeg_.out_color_space == JCS_CMYK) image.pixels = rgb_of_cmyk(image.pixels);
    if (jpeg_.out_color_space == JCS_UNKNOWN) fail("is a JPEG file of unknown colours; save it as RGB");
    return image;
  }

 private:
  template <class Calls>
  void guard(const Calls& calls) {
    if (!completes(jump_, calls)) fail("is a damaged JPEG file ({}); replace it, or remove it", &reason_[0]);
  }

  int orientation() const {
    constexpr std::string_view signature("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker; marker = marker->next) {
      const std::span contents(marker->data, marker->data_length);
      if (contents.size() > signature.size() &&
          std::memcmp(marker->data, signature.data(), signature.size()) == 0)
        return exif_orientation(contents.subspan(signature.size()));
    }
    return 1;
  }

  [[noreturn]] static void on_error(j_common_ptr jpeg) {
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, reader.reason_);
    std::longjmp(reader.jump_, 1);
  }

  /// After these libjpeg would go on, and make up the pixels.
  static void on_warning(j_common_ptr jpeg, int) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC)
      on_error(jpeg);
  }

  /// Each scan of a few bytes costs a pass over the whole image. Real files have about ten.
  static void on_progress(j_common_ptr jpeg) {
    constexpr int most_scans = 500;
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    if (reader.jpeg_.input_scan_number <= most_scans) return;
    std::snprintf(reader.reason_, sizeof reader.reason_, "it has more than %d scans", most_scans);
    std::longjmp(reader.jump_, 1);
  }

  jpeg_decompress_struct jpeg_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {.progress_monitor = on_progress};
  std::jmp_buf jump_;
  char reason_[JMSG_LENGTH_MAX] = {};
};

}  // namespace

DecodedImage decode_jpeg(std::span<const std::byte> bytes, std::int64_t min_size) {
  return JpegReader().decode(bytes, min_size);
}

}  // namespace reel::data
