#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reel/autograd/tensor.hpp"
#include "reel/experiment/json.hpp"
#include "reel/experiment/loss.hpp"

namespace reel::experiment {

/// Inputs and their targets, paired along the first dimension, on the CPU.
struct Samples {
  Tensor input;
  /// Undefined when the input is its own target.
  Tensor target = {};
  /// For padded sequences [samples, steps, ...]: int64, the steps of each that count.
  Tensor lengths = {};
  /// int64: where each is in its file, such as a table's line. Undefined where that is its position.
  Tensor ids = {};

  /// The number of samples.
  std::int64_t size() const { return input.size(0); }
  /// A copy of the samples at these positions.
  Samples take(const Tensor& positions) const;
};

/// What a type of data reads. Inputs keep the dtype that they were stored in, so that images take a byte a
/// pixel. The loss decides what the targets mean.
struct Dataset {
  Samples train;
  /// When left out, `validation_fraction` takes it from `train`.
  std::optional<Samples> validation = {};
  std::optional<Samples> test = {};
  /// Labels run from 0 up to and without this. When it is 0, the largest label decides.
  std::int64_t classes = 0;
  /// Where that number comes from, for messages.
  std::string classes_origin = {};
  /// The file of the samples, for messages.
  std::string source = {};
  /// Inputs are divided by this before anything else: 255 for pixels.
  double divisor = 1;
  /// For a text: the character of each token.
  std::u32string vocabulary = {};
  /// How many training samples share each value, as the windows on a text do. An epoch takes one in so many.
  std::int64_t overlap = 1;
  /// What the targets call for, which chooses the default loss. When left out, their dtype decides.
  std::optional<Task> task = {};
  TargetMeaning meaning = {};

  /// For inputs that are too large to keep as they are. The splits then hold keys in their place, and this
  /// makes the inputs, of `loaded_shape` each, for a batch of keys. It may be called from another thread.
  std::function<Tensor(const Tensor& keys)> load = {};
  Shape loaded_shape = {};
  /// Whether the reader has followed `normalize` itself.
  bool is_normalized = false;
  /// How a table's row or an image file became an input. It is saved, so that new ones can follow.
  Json encoding = {};
  /// What a report shows of one sample, which is not loaded: an object of texts.
  std::function<Json(const Samples& sample)> describe = {};
  /// Tells this data from other data with the same keys.
  std::uint32_t checksum = 0;

  /// What the reader took the data for.
  std::vector<std::string> notes = {};
  /// What it had to guess, or left out.
  std::vector<std::string> warnings = {};

  /// The shape of one input.
  Shape sample_shape() const { return load ? loaded_shape : train.input.shape().slice(1, train.input.dim()); }
  /// The samples with their inputs in place of any keys.
  Samples loaded(Samples samples) const;
};

/// What a model's inputs are. It is saved with the weights.
struct InputFormat {
  /// Of one sample.
  Shape shape;
  /// Unless this is 0, inputs are integers below it, and reach the model as int64.
  std::int64_t tokens = 0;
  /// For a text: the character of each token.
  std::u32string vocabulary = {};
  /// Whether sequences come with their lengths.
  bool has_lengths = false;
  // Other inputs reach the model as float32 (input / divisor - mean) / std, channel by channel.
  double divisor = 1;
  std::vector<double> mean = {};
  std::vector<double> std = {};
  /// The dimension of a sample that holds its channels.
  int channel_dim = 0;

  /// Without the members that do not apply.
  Json to_json() const;
  /// Reads what `to_json` wrote.
  static InputFormat from_json(const Json& saved);
};

/// Turns stored inputs into the model's.
class Preprocessing {
 public:
  Preprocessing(InputFormat format, Device device);

  /// The result is on the device.
  Tensor operator()(const Tensor& inputs) const;
  /// What it was made from.
  const InputFormat& format() const { return format_; }

 private:
  InputFormat format_;
  Device device_;
  Tensor centre_;
  Tensor gain_;
};

}  // namespace reel::experiment
