#pragma once

#include <filesystem>
#include <vector>

#include "reel/experiment/dataset.hpp"

namespace reel::experiment {

/// How any image gets the shape that a model takes.
struct ImageFit {
  /// [channels, height, width]
  Shape shape;
  /// Whether its middle is cut out; otherwise it is stretched.
  bool crops = false;

  /// That of a run, from its data's encoding and its inputs. Throws Error if they are no images.
  static ImageFit of_run(const Json& encoding, const InputFormat& input);

  /// With its own channels.
  Tensor resized(const Tensor& image) const;
  Tensor operator()(const Tensor& image) const;
  /// A file's image, resized, with its own channels.
  Tensor read(const std::filesystem::path& file) const;
};

/// Image files by their numbers. The first ones stay in memory, and the others are decoded when asked for.
class ImageStore {
 public:
  /// Keeps none.
  ImageStore(std::vector<std::filesystem::path> files, ImageFit fit);

  /// Decodes every file, so that a damaged one is named now, and keeps what fits in `bytes`. With
  /// `may_be_gray`, the images get one channel if no file has more.
  void read_all(std::int64_t bytes, bool may_be_gray);

  /// uint8 [numbers, channels, height, width]
  Tensor load(const Tensor& numbers) const;

  const std::vector<std::filesystem::path>& files() const { return files_; }
  const ImageFit& fit() const { return fit_; }
  std::int64_t kept() const { return kept_.defined() ? kept_.size(0) : 0; }

 private:
  std::vector<std::filesystem::path> files_;
  ImageFit fit_;
  Tensor kept_;
};

}  // namespace reel::experiment
