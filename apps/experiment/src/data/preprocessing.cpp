#include <utility>

#include "config/json_lists.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/unicode.hpp"
#include "reel/experiment/dataset.hpp"

namespace reel::experiment {

Json InputFormat::to_json() const {
  Json saved = Json::Object{{"shape", list_of(shape)}};
  if (tokens > 0) saved.slot("tokens") = tokens;
  if (!vocabulary.empty()) saved.slot("vocabulary") = data::to_utf8(vocabulary);
  if (has_lengths) saved.slot("lengths") = true;
  if (tokens == 0) saved.slot("divisor") = divisor;
  if (mean.empty()) return saved;
  saved.slot("mean") = list_of(mean);
  saved.slot("std") = list_of(std);
  if (channel_dim != 0) saved.slot("channel_dim") = channel_dim;
  return saved;
}

InputFormat InputFormat::from_json(const Json& saved) {
  InputFormat format;
  for (const Json& size : saved["shape"].list()) format.shape.push_back(size.integer());
  if (saved.contains("tokens")) format.tokens = saved["tokens"].integer();
  if (saved.contains("vocabulary")) format.vocabulary = data::from_utf8(saved["vocabulary"].string());
  if (saved.contains("lengths")) format.has_lengths = saved["lengths"].boolean();
  if (saved.contains("divisor")) format.divisor = saved["divisor"].number();
  if (saved.contains("mean")) {
    format.mean = numbers_of(saved["mean"]);
    format.std = numbers_of(saved["std"]);
  }
  if (saved.contains("channel_dim")) format.channel_dim = static_cast<int>(saved["channel_dim"].integer());
  if (format.channel_dim < 0 || format.channel_dim >= format.shape.size())
    fail("a sample of {} has no dimension {} for its channels", format.shape, format.channel_dim);
  return format;
}

Preprocessing::Preprocessing(InputFormat format, Device device)
    : format_(std::move(format)), device_(device) {
  if (format_.mean.empty()) {
    gain_ = full({1}, 1 / format_.divisor, {.device = device});
    return;
  }
  // Folding the divisor in leaves two passes over a batch, the first of which also converts it.
  Shape per_channel = Shape::filled(format_.shape.size(), 1);
  per_channel[format_.channel_dim] = std::ssize(format_.mean);
  const auto as_stored = [&](const std::vector<double>& values) {
    return (tensor(values, {.dtype = float64}) * format_.divisor).view(per_channel);
  };
  centre_ = as_stored(format_.mean).to(device, float32);
  gain_ = (1 / as_stored(format_.std)).to(device, float32);
}

Tensor Preprocessing::operator()(const Tensor& inputs) const {
  const Tensor stored = inputs.to(device_);
  if (format_.tokens > 0) return stored.to(int64);
  return centre_.defined() ? (stored - centre_).mul_(gain_) : stored * gain_;
}

}  // namespace reel::experiment
