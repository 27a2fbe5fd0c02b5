#pragma once

#include <filesystem>

#include "images/image_store.hpp"
#include "reel/experiment/registry.hpp"

namespace reel::experiment {

/// The `image_folder` type of data.
Type image_folder_type();
Dataset read_image_folder(const Section& options, const DataContext& context);

/// Another folder, as the `train` of a data set, for a model of these classes; of none, for an autoencoder.
/// `left_out` gets the number of images of other classes.
Dataset read_more_images(const std::filesystem::path& folder, const ImageFit& fit,
                         const std::vector<std::string>& classes, std::int64_t& left_out);

}  // namespace reel::experiment
