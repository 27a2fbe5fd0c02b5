#pragma once

#include <filesystem>
#include <optional>

#include "reel/experiment/experiment.hpp"

// A run's weights: where they start, which of them stay, and the file that they end in.

namespace reel::experiment {

Schema init_from_schema();

/// Gives a text the vocabulary that the weights of `init_from` were trained with, if all of them are loaded.
void inherit_vocabulary(const Section& config);

/// Follows `init_from`, and then `freeze`.
void start_weights(const Section& config, Experiment& experiment);

void save_weights(const Experiment& experiment, const std::filesystem::path& file);

/// The same for a quantized model's `state_dict`.
void save_int8_weights(const StateDict& weights, const InputFormat& input, const std::filesystem::path& file);

/// Whether `save_int8_weights` wrote the file. Throws Error if it did so in another version.
bool has_int8_weights(const std::filesystem::path& file);

/// What `save_weights` said of the model's inputs; none for a file from elsewhere.
std::optional<InputFormat> saved_input_format(const std::filesystem::path& file);

/// The name of a parameter or buffer that holds NaN or an infinity.
std::optional<std::string> first_not_finite(const nn::Module& model);

}  // namespace reel::experiment
