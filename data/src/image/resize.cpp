#include <algorithm>
#include <cmath>
#include <type_traits>

#include "image/check_image.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/data/transforms.hpp"

namespace reel::data {
namespace {

/// For each new position along one axis, the run of old ones that it is a weighted mean of.
class Taps {
 public:
  Taps(std::int64_t old_size, std::int64_t new_size) {
    const double scale = static_cast<double>(old_size) / static_cast<double>(new_size);
    const double reach = std::max(scale, 1.0);  // widening the triangle is what antialiases
    for (std::int64_t position = 0; position < new_size; ++position) {
      const double centre = (static_cast<double>(position) + 0.5) * scale;
      const auto first = std::max<std::int64_t>(0, std::llround(centre - reach));
      const auto end = std::min<std::int64_t>(old_size, std::llround(centre + reach));
      const auto weight = [&](std::int64_t at) {
        return std::max(0.0, 1 - std::abs(static_cast<double>(at) + 0.5 - centre) / reach);
      };
      double total = 0;
      for (std::int64_t at = first; at < end; ++at) total += weight(at);
      runs_.push_back({first, end - first, weights_.size()});
      for (std::int64_t at = first; at < end; ++at)
        weights_.push_back(static_cast<float>(weight(at) / total));
    }
  }

  template <class T>
  float mean(std::int64_t position, const T* values, std::int64_t stride) const {
    const Run& run = runs_[position];
    float sum = 0;
    for (std::int64_t i = 0; i < run.size; ++i)
      sum += weights_[run.weights + i] * static_cast<float>(values[(run.first + i) * stride]);
    return sum;
  }

 private:
  struct Run {
    std::int64_t first;
    std::int64_t size;
    std::size_t weights;
  };

  std::vector<Run> runs_;
  std::vector<float> weights_;
};

template <class T>
Tensor resize_as(const Tensor& image, std::int64_t height, std::int64_t width) {
  const std::int64_t channels = image.size(0);
  const std::int64_t old_height = image.size(1);
  const Taps across(image.size(2), width);
  const Taps down(old_height, height);
  const Dims strides = image.array().strides();
  Tensor resized = empty({channels, height, width}, {.dtype = image.dtype()});
  T* out = resized.data_ptr<T>();
  std::vector<float> narrowed(old_height * width);
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const T* plane = image.data_ptr<T>() + channel * strides[0];
    for (std::int64_t y = 0; y < old_height; ++y) {
      for (std::int64_t x = 0; x < width; ++x)
        narrowed[y * width + x] = across.mean(x, plane + y * strides[1], strides[2]);
    }
    constexpr float rounding = std::is_integral_v<T> ? 0.5F : 0;
    for (std::int64_t y = 0; y < height; ++y) {
      for (std::int64_t x = 0; x < width; ++x)
        *out++ = static_cast<T>(down.mean(y, &narrowed[x], width) + rounding);
    }
  }
  return resized;
}

}  // namespace

Tensor resize(const Tensor& image, std::int64_t height, std::int64_t width) {
  check_image("resize", image, height, width);
  if (image.size(1) == height && image.size(2) == width) return image.detach();
  return image.dtype() == uint8 ? resize_as<std::uint8_t>(image, height, width)
                                : resize_as<float>(image, height, width);
}

}  // namespace reel::data
