#include "reel/data/transforms.hpp"

#include <algorithm>
#include <cmath>

#include "image/check_image.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/ops/random.hpp"

namespace reel::data {
namespace {

double uniform(double low, double high, Generator* generator) {
  return low + (high - low) * rand({}, {.dtype = float64, .generator = generator}).item<double>();
}

Tensor crop(const Tensor& image, std::int64_t top, std::int64_t left, std::int64_t height,
            std::int64_t width) {
  return image.narrow(1, top, height).narrow(2, left, width);
}

Tensor crop_anywhere(const Tensor& image, std::int64_t height, std::int64_t width, Generator* generator) {
  const auto offset = [&](std::int64_t spare) {
    return static_cast<std::int64_t>(uniform(0, static_cast<double>(spare + 1), generator));
  };
  const std::int64_t top = offset(image.size(1) - height);
  return crop(image, top, offset(image.size(2) - width), height, width);
}

void check_crop(const char* op, const Tensor& image, std::int64_t height, std::int64_t width,
                std::int64_t padding) {
  check_image(op, image, height, width);
  if (padding < 0) fail("{}: the padding is {}; give 0 or more", op, padding);
  if (height > image.size(1) + 2 * padding || width > image.size(2) + 2 * padding)
    fail("{}: {} by {} does not fit in the image, {}; resize it first", op, height, width, image.shape());
}

Tensor random_flip(const char* op, const Tensor& image, int dim, const RandomFlipOptions& options) {
  check_image(op, image);
  if (!(options.p >= 0 && options.p <= 1)) fail("{}: p is {}; give a chance from 0 to 1", op, options.p);
  return uniform(0, 1, options.generator) < options.p ? flip(image, {dim}) : image;
}

}  // namespace

Tensor center_crop(const Tensor& image, std::int64_t height, std::int64_t width) {
  check_crop("center_crop", image, height, width, 0);
  // A half rounds to even, as in torchvision.
  const auto margin = [](std::int64_t spare) { return spare / 2 + (spare % 4 == 3 ? 1 : 0); };
  return crop(image, margin(image.size(1) - height), margin(image.size(2) - width), height, width);
}

Tensor to_float_image(const Tensor& image) {
  check_image("to_float_image", image);
  return image.dtype() == uint8 ? image.to(float32) / 255 : image;
}

Tensor normalize_image(const Tensor& image, const std::vector<double>& mean, const std::vector<double>& std) {
  check_image("normalize_image", image);
  const auto per_channel = [&](const std::vector<double>& values) {
    if (values.size() != 1 && std::ssize(values) != image.size(0)) {
      fail("normalize_image: {} numbers do not fit the image, {}; give one for each channel", values.size(),
           image.shape());
    }
    return tensor(values, {.dtype = float32}).view({-1, 1, 1});
  };
  if (std::ranges::count(std, 0.0) > 0) fail("normalize_image: a std is 0, which cannot be divided by");
  return (to_float_image(image) - per_channel(mean)) / per_channel(std);
}

Tensor random_horizontal_flip(const Tensor& image, const RandomFlipOptions& options) {
  return random_flip("random_horizontal_flip", image, 2, options);
}

Tensor random_vertical_flip(const Tensor& image, const RandomFlipOptions& options) {
  return random_flip("random_vertical_flip", image, 1, options);
}

Tensor random_crop(const Tensor& image, std::int64_t height, std::int64_t width,
                   const RandomCropOptions& options) {
  const std::int64_t padding = options.padding;
  check_crop("random_crop", image, height, width, padding);
  if (padding == 0) return crop_anywhere(image, height, width, options.generator);
  const Tensor padded = zeros({image.size(0), image.size(1) + 2 * padding, image.size(2) + 2 * padding},
                              {.dtype = image.dtype()});
  crop(padded, padding, padding, image.size(1), image.size(2)).copy_(image);
  return crop_anywhere(padded, height, width, options.generator);
}

Tensor random_resized_crop(const Tensor& image, std::int64_t height, std::int64_t width,
                           const RandomResizedCropOptions& options) {
  check_image("random_resized_crop", image, height, width);
  for (const auto& [least, most] : {options.scale, options.ratio}) {
    if (least > 0 && least <= most && std::isfinite(most)) continue;
    fail(
        "random_resized_crop: [{}, {}] is no range of scale or ratio; give the least, above 0, and then the "
        "most",
        least, most);
  }
  const auto old_height = static_cast<double>(image.size(1));
  const auto old_width = static_cast<double>(image.size(2));
  const auto side = [](double length) { return std::max<std::int64_t>(1, std::llround(length)); };
  constexpr int attempts = 10;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const double area =
        old_height * old_width * uniform(options.scale[0], options.scale[1], options.generator);
    const double ratio =
        std::exp(uniform(std::log(options.ratio[0]), std::log(options.ratio[1]), options.generator));
    const double rows = std::sqrt(area / ratio);
    if (rows >= old_height + 0.5 || rows * ratio >= old_width + 0.5) continue;
    return resize(crop_anywhere(image, side(rows), side(rows * ratio), options.generator), height, width);
  }
  const double ratio = std::clamp(old_width / old_height, options.ratio[0], options.ratio[1]);
  const double rows = std::min(old_height, old_width / ratio);
  return resize(center_crop(image, side(rows), side(rows * ratio)), height, width);
}

}  // namespace reel::data
