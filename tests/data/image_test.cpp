#include "reel/data/image.hpp"

#include <cstdio>
#include <set>
//
#include <jpeglib.h>

#include "data/fixtures.hpp"
#include "reel/data/transforms.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

using namespace reel;
using namespace std::string_literals;
using data::ImageMode;

namespace {

std::string big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

std::string chunk(const std::string& type_and_contents) {
  const auto* bytes = reinterpret_cast<const Bytef*>(type_and_contents.data());
  return big_endian(type_and_contents.size() - 4) + type_and_contents +
         big_endian(crc32(0, bytes, type_and_contents.size()));
}

/// One row of samples, packed as the file has them.
std::string png(std::uint32_t width, char depth, char colour_type, const std::string& row,
                const std::string& chunks = "", std::uint32_t height = 1) {
  const std::string filtered = '\0' + row;
  std::string packed(100, '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(filtered.data()),
           filtered.size());
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR" + big_endian(width) + big_endian(height) + std::string{depth, colour_type, 0, 0, 0}) +
         chunks + chunk("IDAT" + packed.substr(0, size)) + chunk("IEND");
}

std::string jpeg(const Tensor& image, J_COLOR_SPACE colours, bool is_progressive = false,
                 char orientation = 0) {
  jpeg_compress_struct writer = {};
  jpeg_error_mgr errors = {};
  writer.err = jpeg_std_error(&errors);
  jpeg_create_compress(&writer);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&writer, &memory, &size);
  writer.image_height = image.size(1);
  writer.image_width = image.size(2);
  writer.input_components = image.size(0);
  writer.in_color_space = colours;
  jpeg_set_defaults(&writer);
  jpeg_set_quality(&writer, 100, TRUE);
  if (is_progressive) jpeg_simple_progression(&writer);
  jpeg_start_compress(&writer, TRUE);
  const std::string exif =
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0\0\0\0\0"s;
  if (orientation != 0)
    jpeg_write_marker(&writer, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  for (const Tensor& row : image.permute({1, 2, 0}).contiguous().unbind(0)) {
    auto* samples = row.data_ptr<std::uint8_t>();
    jpeg_write_scanlines(&writer, &samples, 1);
  }
  jpeg_finish_compress(&writer);
  jpeg_destroy_compress(&writer);
  std::string bytes(memory, memory + size);
  std::free(memory);
  return bytes;
}

Tensor decode(const std::string& bytes, const data::ImageOptions& options = {.mode = ImageMode::unchanged}) {
  return data::decode_image(std::as_bytes(std::span(bytes)), options);
}

/// Pixel after pixel.
std::vector<int> samples(const Tensor& image) { return image.permute({1, 2, 0}).to_vector<int>(); }

Tensor plain(const std::vector<int>& colour) {
  return tensor(colour).to(uint8).view({-1, 1, 1}).expand({-1, 16, 32});
}

int largest_error(const Tensor& got, const Tensor& want) {
  REQUIRE_EQ(got.shape(), want.shape());
  return (got.to(int64) - want.to(int64)).abs().max().item<int>();
}

}  // namespace

TEST_CASE("PNG of every colour type and depth becomes bytes") {
  using Values = std::vector<int>;
  CHECK_EQ(samples(decode(png(3, 1, 0, "\xA0"))), Values{255, 0, 255});
  CHECK_EQ(samples(decode(png(3, 2, 0, "\x6C"))), Values{85, 170, 255});
  CHECK_EQ(samples(decode(png(2, 16, 0, "\x01\xFF\xFF\xFF"))), Values{2, 255});
  CHECK_EQ(samples(decode(png(1, 16, 2, "\1\1\2\2\3\3"))), Values{1, 2, 3});
  CHECK_EQ(samples(decode(png(1, 8, 4, "\7\x9"))), Values{7, 9});
  const std::string palette = png(2, 4, 3, "\x10", chunk("PLTE\1\2\3\4\5\6") + chunk("tRNS\x40"));
  CHECK_EQ(samples(decode(palette)), Values{4, 5, 6, 255, 1, 2, 3, 64});
  CHECK_EQ(samples(decode(palette, {})), Values{4, 5, 6, 1, 2, 3});
  CHECK_EQ(samples(decode(png(1, 8, 4, "\7\x9"), {.mode = ImageMode::rgba})), Values{7, 7, 7, 9});
  CHECK_EQ(samples(decode(png(1, 8, 2, "\xC8\x64\x0A"), {.mode = ImageMode::gray})), Values{120});
  for (const int channels : {1, 2, 3, 4}) {
    const Tensor image = randint(256, {channels, 7, 5}).to(uint8).transpose(1, 2);
    CHECK_EQUAL(data::decode_image(data::encode_png(image), {.mode = ImageMode::unchanged}), image);
  }
}

TEST_CASE("JPEG may be gray, progressive, CMYK or turned") {
  const Tensor colour = plain({200, 100, 50});
  CHECK_LE(largest_error(decode(jpeg(colour, JCS_RGB)), colour), 1);
  CHECK_LE(largest_error(decode(jpeg(colour, JCS_RGB, true)), colour), 1);
  CHECK_EQUAL(decode(jpeg(plain({77}), JCS_GRAYSCALE), {}), plain({77, 77, 77}));
  CHECK_LE(largest_error(decode(jpeg(plain({255, 100, 0, 128}), JCS_CMYK)), plain({128, 50, 0})), 1);
  CHECK_EQ(decode(jpeg(colour, JCS_RGB), {.min_size = 4}).shape(), Shape{3, 4, 8});

  // A bright block at the top left shows where that corner goes.
  const Tensor stored = zeros({1, 16, 32}, {.dtype = uint8});
  stored.narrow(1, 0, 8).narrow(2, 0, 8).fill_(255);
  const int corners[][2] = {{0, 0}, {0, -1}, {-1, -1}, {-1, 0}};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const Tensor image = decode(jpeg(stored, JCS_GRAYSCALE, false, orientation));
    const auto [row, column] = corners[(orientation - 1) % 4];
    CHECK_EQ(image.size(1), orientation <= 4 ? 16 : 32);
    CHECK_EQ(image.select(2, column).select(1, row).item<int>(), 255);
  }
  CHECK_EQ(decode(jpeg(stored, JCS_GRAYSCALE, false, 6), {.apply_exif_orientation = false}).size(1), 16);
}

TEST_CASE("a damaged image is refused, and its file named") {
  const test::TempFolder folder;
  const std::string photo = jpeg(randint(256, {3, 32, 32}).to(uint8), JCS_RGB);
  CHECK_REFUSED(data::read_image(folder.write("cut.jpg", photo.substr(0, photo.size() / 2))), "cut.jpg",
                "damaged JPEG");
  std::string drawing = png(1, 8, 2, "\1\2\3");
  CHECK_REFUSED(decode(drawing.substr(0, 45)), "damaged PNG", "cut short");
  drawing[44] ^= 1;
  CHECK_REFUSED(decode(drawing), "damaged PNG");
  CHECK_REFUSED(data::read_image(folder.write("page.png", "<html>")), "page.png", "neither a PNG nor a JPEG");
  CHECK_REFUSED(decode(png(100'000, 8, 2, "", "", 100'000)), "100000 by 100000", "limit");
  CHECK_REFUSED(data::encode_png(zeros({8, 8, 3}, {.dtype = uint8})), "permute");
}

TEST_CASE("resizing is bilinear, and antialiased when it shrinks") {
  CHECK_CLOSE(data::resize(tensor({{{0.0, 8.0}}}), 1, 4), tensor({{{0.0, 2.0, 6.0, 8.0}}}));
  const Tensor ramp = tensor({{{0.0}, {7.0}, {14.0}, {21.0}}});
  CHECK_CLOSE(data::resize(ramp, 2, 1), tensor({{{5.0}, {16.0}}}));
  CHECK_EQUAL(data::resize(plain({255, 1, 0}), 5, 40),
              plain({255, 1, 0}).narrow(1, 0, 5).narrow(2, 0, 1).expand({3, 5, 40}));
  CHECK_REFUSED(data::resize(ramp, 0, 1), "resize", "empty");
}

TEST_CASE("crops, flips and normalising") {
  const Tensor image = arange(1, 21).to(uint8).view({1, 4, 5});
  CHECK_EQUAL(data::center_crop(image, 2, 2), image.narrow(1, 1, 2).narrow(2, 2, 2));
  CHECK_EQUAL(data::random_horizontal_flip(image, {.p = 1}), image.flip({2}));
  CHECK_EQUAL(data::random_vertical_flip(image, {.p = 1}), image.flip({1}));
  CHECK_EQUAL(data::random_vertical_flip(image, {.p = 0}), image);
  CHECK_CLOSE(data::normalize_image(image, {0.5}, {0.25}), (image.to(float32) / 255 - 0.5) * 4);
  CHECK_REFUSED(data::center_crop(image, 5, 5), "does not fit");

  Generator generator(1);
  std::set<int> centres;
  for (int draw = 0; draw < 200; ++draw) {
    centres.insert(data::random_crop(image, 4, 5, {1, &generator}).select(2, 1).select(1, 1).item<int>());
    CHECK_EQ(data::random_resized_crop(image, 3, 7, {.generator = &generator}).shape(), Shape{1, 3, 7});
  }
  CHECK_EQ(centres, std::set{1, 2, 3, 6, 7, 8, 11, 12, 13});
  CHECK_EQUAL(data::random_resized_crop(image, 4, 4, {.scale = {1, 1}, .ratio = {0.5, 1}}).sum(),
              data::center_crop(image, 4, 4).sum());
}
