#include "images/image_store.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "parallel.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/image.hpp"
#include "reel/data/transforms.hpp"

namespace reel::experiment {
namespace {

/// Through its memory, since threads may not write through views of one tensor at once.
void put(const Tensor& images, std::int64_t position, const Tensor& image) {
  const Tensor dense = image.contiguous();
  std::copy_n(dense.data_ptr<std::uint8_t>(), dense.numel(),
              images.data_ptr<std::uint8_t>() + position * dense.numel());
}

Tensor room_for(std::int64_t count, Shape shape) {
  shape.insert(0, count);
  return empty(shape, {.dtype = uint8});
}

}  // namespace

ImageFit ImageFit::of_run(const Json& encoding, const InputFormat& input) {
  const Shape& shape = input.shape;
  if (shape.size() != 3 || (shape[0] != 1 && shape[0] != 3) || input.divisor != 255)
    fail("the model was not trained on image files or bytes of pixels, but on values {}; give it such values",
         shape);
  return {shape, !encoding.is_null() && encoding["crops"].boolean()};
}

Tensor ImageFit::resized(const Tensor& image) const {
  if (!crops) return data::resize(image, shape[1], shape[2]);
  const double scale = std::min(static_cast<double>(image.size(1)) / static_cast<double>(shape[1]),
                                static_cast<double>(image.size(2)) / static_cast<double>(shape[2]));
  const auto side = [&](int dim) {
    return std::clamp<std::int64_t>(std::llround(scale * static_cast<double>(shape[dim])), 1,
                                    image.size(dim));
  };
  return data::resize(data::center_crop(image, side(1), side(2)), shape[1], shape[2]);
}

Tensor ImageFit::operator()(const Tensor& image) const {
  return data::convert_image(resized(image), shape[0] == 1 ? data::ImageMode::gray : data::ImageMode::rgb);
}

Tensor ImageFit::read(const std::filesystem::path& file) const {
  constexpr std::int64_t margin = 4;  // at which the decoder's coarser shrinking no longer shows
  return resized(data::read_image(
      file, {.mode = data::ImageMode::unchanged, .min_size = margin * std::max(shape[1], shape[2])}));
}

ImageStore::ImageStore(std::vector<std::filesystem::path> files, ImageFit fit)
    : files_(std::move(files)), fit_(fit) {}

void ImageStore::read_all(std::int64_t bytes, bool may_be_gray) {
  kept_ = room_for(std::min(std::ssize(files_), bytes / fit_.shape.numel()), fit_.shape);
  std::atomic<bool> has_colour = false;
  for_each_in_parallel(std::ssize(files_), [&](std::int64_t number) {
    const Tensor image = fit_.read(files_[number]);
    if (image.size(0) > 2) has_colour = true;
    if (number < kept()) put(kept_, number, fit_(image));
  });
  if (has_colour || !may_be_gray) return;
  fit_.shape[0] = 1;
  kept_ = kept_.narrow(1, 0, 1).contiguous();
}

Tensor ImageStore::load(const Tensor& numbers) const {
  if (kept() == std::ssize(files_)) return kept_.index_select(0, numbers);
  const std::vector<std::int64_t> wanted = numbers.to_vector<std::int64_t>();
  Tensor images = room_for(std::ssize(wanted), fit_.shape);
  for_each_in_parallel(std::ssize(wanted), [&](std::int64_t i) {
    put(images, i, wanted[i] < kept() ? kept_.select(0, wanted[i]) : fit_(fit_.read(files_[wanted[i]])));
  });
  return images;
}

}  // namespace reel::experiment
