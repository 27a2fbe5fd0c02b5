#include "data/idx_folder.hpp"

#include "config/json_file.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/idx.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t most_classes = 1'000'000;

/// The file under any of its usual spellings, or else under the first of them.
fs::path find_file(const fs::path& folder, const std::string& stem, const char* kind) {
  std::error_code ignored;
  for (const char separator : {'-', '.'}) {
    for (const char* ending : {"", ".gz"}) {
      fs::path file = folder / text("{}{}{}-ubyte{}", stem, separator, kind, ending);
      if (is_regular_file(file, ignored)) return file;
    }
  }
  return folder / text("{}-{}-ubyte", stem, kind);
}

struct SplitFiles {
  fs::path images;
  fs::path labels;

  SplitFiles(const fs::path& folder, const std::string& split)
      : images(find_file(folder, split + "-images", "idx3")),
        labels(find_file(folder, split + "-labels", "idx1")) {}
};

Tensor read_file(const fs::path& file) {
  if (!is_there(file))
    fail("'{}' is missing, with and without .gz; put it there, or check the path", file.string());
  return data::read_idx(file);
}

Tensor read_images(const fs::path& file) {
  Tensor images = read_file(file);
  if (images.dim() < 2 || images.dim() > 4 || images.numel() == 0) {
    fail("'{}' has the shape {}; it must be [N, features], [N, H, W] or [N, C, H, W], and not empty",
         file.string(), images.shape());
  }
  if (images.dim() == 3) images = images.unsqueeze(1);
  if (images.dtype() == uint8) return images;
  images = images.to(float32);
  const Tensor finite = isfinite(images).flatten();
  const auto first_fault = finite.to(uint8).argmin().item<std::int64_t>();
  if (!finite.select(0, first_fault).item<bool>()) {
    fail("'{}' has a value in sample {} that is not a finite float32; repair or remove that sample",
         file.string(), first_fault / (images.numel() / images.size(0)));
  }
  return images;
}

/// Also raises the data set's count of classes to cover these labels.
Samples read_split(const SplitFiles& files, std::int64_t class_limit, Dataset& dataset) {
  const Tensor images = read_images(files.images);
  const Tensor labels = read_file(files.labels);
  if (labels.is_floating_point() || labels.shape() != Shape{images.size(0)}) {
    fail("'{}' holds {} {}, but the {} samples of '{}' need one integer label each", files.labels.string(),
         labels.dtype(), labels.shape(), images.size(0), files.images.string());
  }
  const std::vector<std::int64_t> values = labels.to_vector<std::int64_t>();
  for (std::size_t sample = 0; sample < values.size(); ++sample) {
    const std::int64_t label = values[sample];
    if (label < 0 || label >= class_limit) {
      fail("'{}' gives sample {} the label {}; labels run from 0 to {}", files.labels.string(), sample, label,
           class_limit - 1);
    }
    if (label < dataset.classes) continue;
    dataset.classes = label + 1;
    dataset.classes_origin = text("the label {} of sample {} in '{}'", label, sample, files.labels.string());
  }
  return {images, labels.to(int64)};
}

void check_alike(const Tensor& train, const Tensor& test, const fs::path& test_file) {
  const Shape train_shape = train.shape().slice(1, train.dim());
  const Shape test_shape = test.shape().slice(1, test.dim());
  if (train_shape == test_shape && train.dtype() == test.dtype()) return;
  fail("'{}' has samples of {} {}, but the training samples are {} {}; use files of one data set",
       test_file.string(), test.dtype(), test_shape, train.dtype(), train_shape);
}

}  // namespace

bool is_idx_folder(const fs::path& folder) { return is_there(SplitFiles(folder, "train").images); }

Dataset read_idx_folder(const fs::path& folder, const IdxFolderOptions& options) {
  std::error_code ignored;
  if (!is_directory(folder, ignored)) {
    fail("'{}' {}; name the folder that holds train-images-idx3-ubyte and the other IDX files",
         folder.string(), is_there(folder) ? "is not a folder" : "does not exist");
  }
  const std::int64_t class_limit = options.classes.value_or(most_classes);
  Dataset dataset{
      .classes = options.classes.value_or(0), .classes_origin = "data.type", .source = folder.string()};
  dataset.train = read_split(SplitFiles(folder, "train"), class_limit, dataset);
  if (dataset.train.input.dtype() == uint8) dataset.divisor = 255;

  const auto has_any = [](const SplitFiles& files) {
    return is_there(files.images) || is_there(files.labels);
  };
  SplitFiles test(folder, "t10k");
  if (const SplitFiles other(folder, "test"); !has_any(test) && has_any(other)) test = other;
  if (options.needs_test || has_any(test)) {
    dataset.test = read_split(test, class_limit, dataset);
    check_alike(dataset.train.input, dataset.test->input, test.images);
  }
  return dataset;
}

}  // namespace reel::experiment
