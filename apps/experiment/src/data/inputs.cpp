#include "data/inputs.hpp"

#include <algorithm>

#include "batches.hpp"
#include "data/common_options.hpp"
#include "data/faults.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/statistics.hpp"
#include "reel/experiment/lengths.hpp"

namespace reel::experiment {
namespace {

constexpr std::int64_t most_tokens = 100'000'000;

void settle_tokens(Samples& samples, const std::string& name, const Dataset& dataset,
                   const ModelOutline& model) {
  const Tensor wide = samples.input.is_floating_point() ? samples.input : samples.input.to(int64);
  const Tensor given = fill_padding(wide, samples.lengths, model.padding_token);
  samples.input = given.to(int64);
  const Tensor is_wrong = (samples.input != given) | (samples.input < 0) | (samples.input >= most_tokens);
  if (const auto fault = first_where(is_wrong, given, name, dataset)) {
    fail(
        "the model starts by looking tokens up, but {} is not a whole number from 0 to {}; mark padding with "
        "lengths, or start with another layer",
        *fault, most_tokens - 1);
  }
}

void settle_numbers(Samples& samples, const std::string& name, const Dataset& dataset) {
  samples.input = fill_padding(samples.input, samples.lengths, 0);
  if (!samples.input.is_floating_point()) return;
  if (const auto fault = first_where(~isfinite(samples.input), samples.input, name, dataset))
    fail("the input {} is not a finite float32; repair or remove that sample", *fault);
}

std::int64_t count_tokens(const Dataset& dataset) {
  if (!dataset.vocabulary.empty()) return std::ssize(dataset.vocabulary);
  std::int64_t largest = 0;
  for_each_split(dataset, [&](const Samples& samples, const std::string&) {
    largest = std::max(largest, samples.input.max().item<std::int64_t>());
  });
  return largest + 1;
}

std::vector<double> given_statistic(const Section& normalize, const char* name, std::int64_t channels) {
  const Json& given = normalize[name];
  std::vector<double> values;
  if (given.kind() != Json::Kind::list) {
    values.assign(channels, given.number());
    return values;
  }
  if (std::ssize(given.list()) != channels) {
    normalize.refuse(name, text("has {} values; give one for each channel, of which the data has {}",
                                given.list().size(), channels));
  }
  for (const Json& value : given.list()) values.push_back(value.number());
  return values;
}

/// [values, channels, ...]
Tensor by_channel(const Samples& samples, int channel_dim) {
  const Tensor& input = samples.input;
  if (!samples.lengths.defined()) return input.movedim(channel_dim + 1, 1);
  const Tensor counted = nonzero(~padding_mask(samples.lengths, input.size(1)).flatten()).flatten();
  const Tensor steps = input.flatten(0, 1).index_select(0, counted);
  return steps.dim() == 1 ? steps.unsqueeze(1) : steps;
}

data::ChannelStatistics training_statistics(const Dataset& dataset, int channel_dim) {
  if (!dataset.load) return data::channel_statistics(by_channel(dataset.train, channel_dim));
  data::RunningChannelStatistics running;
  constexpr std::int64_t values_at_once = 1 << 22;
  const std::int64_t batch_size = 1 + values_at_once / dataset.sample_shape().numel();
  for (const Samples& batch : batches_in_order(dataset.train, batch_size))
    running.update(by_channel(dataset.loaded(batch), channel_dim));
  return running.result();
}

void fit_statistics(const Section& options, const Dataset& dataset, InputFormat& format) {
  // A padded sequence of single numbers is one channel.
  const bool is_one_channel = format.has_lengths && format.shape.size() == 1;
  const std::int64_t channels = is_one_channel ? 1 : format.shape[format.channel_dim];
  if (options["normalize"].kind() == Json::Kind::object) {
    format.mean = given_statistic(options.section("normalize"), "mean", channels);
    format.std = given_statistic(options.section("normalize"), "std", channels);
    return;
  }
  const data::ChannelStatistics stored = training_statistics(dataset, format.channel_dim);
  format.mean = (stored.mean / dataset.divisor).to_vector<double>();
  // A constant channel is only centred. Its computed spread may be rounding noise rather than 0.
  format.std =
      where(stored.std > stored.mean.abs() * 1e-12, stored.std / dataset.divisor, 1.0).to_vector<double>();
}

}  // namespace

void settle_inputs(Dataset& dataset, const ModelOutline& model) {
  if (!dataset.vocabulary.empty()) {
    if (model.takes_tokens) return;
    throw ConfigError("model", "a text comes as tokens; start with an embedding layer, or use gpt");
  }
  if (dataset.load) {
    if (!model.takes_tokens) return;
    throw ConfigError(
        "model", "starts by looking tokens up, but this data comes as numbers; start with another layer");
  }
  for_each_split(dataset, [&](Samples& samples, const std::string& suffix) {
    if (model.takes_tokens) {
      settle_tokens(samples, "x" + suffix, dataset, model);
    } else {
      settle_numbers(samples, "x" + suffix, dataset);
    }
  });
}

InputFormat fit_input_format(const Section& options, const Dataset& dataset, const ModelOutline& model) {
  InputFormat format{.shape = dataset.sample_shape(),
                     .vocabulary = dataset.vocabulary,
                     .has_lengths = dataset.train.lengths.defined()};
  if (model.takes_tokens) {
    if (normalizes(options)) options.refuse("normalize", "does not apply to tokens; remove it");
    format.tokens = count_tokens(dataset);
    return format;
  }
  format.divisor = dataset.divisor;
  const bool is_sequence = format.has_lengths || (format.shape.size() == 2 && !model.takes_signals);
  if (is_sequence && format.shape.size() > 1) format.channel_dim = 1;
  if (normalizes(options) && !dataset.is_normalized) fit_statistics(options, dataset, format);
  return format;
}

}  // namespace reel::experiment
