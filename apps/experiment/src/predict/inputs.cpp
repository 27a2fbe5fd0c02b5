#include "predict/inputs.hpp"

#include "config/conform.hpp"
#include "csv/csv_file.hpp"
#include "data/faults.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

Tensor with_sample_shape(const Tensor& inputs, const InputFormat& format) {
  const bool lacks_channel = inputs.dim() == format.shape.size() && format.shape[0] == 1;
  Tensor shaped = lacks_channel ? inputs.unsqueeze(1) : inputs;
  Shape wanted = format.shape;
  if (format.has_lengths && shaped.dim() > 1) wanted[0] = shaped.size(1);
  if (shaped.numel() == 0 || shaped.dim() == 0 || shaped.shape().slice(1, shaped.dim()) != wanted) {
    fail(
        "the inputs are {}, but the model takes one or more samples of {}; put the samples first, and an "
        "image's channels next",
        inputs.shape(), format.shape);
  }
  return shaped;
}

Tensor checked_lengths(const Tensor& lengths, const Tensor& inputs) {
  if (lengths.shape() != Shape{inputs.size(0)})
    fail("the lengths are {}; give one for each of the {} samples", lengths.shape(), inputs.size(0));
  Tensor whole = lengths.to(Device(), int64);
  if (const auto fault = first_where((whole < 1) | (whole > inputs.size(1)), whole, "lengths", {}))
    fail("the length {} is not from 1 to {}, the inputs' steps", *fault, inputs.size(1));
  return whole;
}

}  // namespace

bool is_table(const Json& encoding) { return !encoding.is_null() && encoding["type"].string() == "table"; }
bool is_image_folder(const Json& encoding) {
  return !encoding.is_null() && encoding["type"].string() == "image";
}

Samples checked_inputs(const Tensor& inputs, const Tensor& lengths, const InputFormat& format) {
  Samples samples{with_sample_shape(inputs.detach().to(Device()), format)};
  if (lengths.defined() && !format.has_lengths) fail("the model was trained without lengths; leave them out");
  if (lengths.defined()) samples.lengths = checked_lengths(lengths, samples.input);
  Tensor& values = samples.input;
  if (values.dtype() != uint8) values = values.to(values.is_floating_point() ? float32 : int64);
  values = fill_padding(values, samples.lengths, 0);
  if (format.tokens > 0) {
    const Tensor tokens = values.to(int64);
    if (const auto fault =
            first_where((tokens != values) | (tokens < 0) | (tokens >= format.tokens), values, "x", {}))
      fail("the input {} is not one of the model's tokens, 0 to {}", *fault, format.tokens - 1);
  } else if (values.is_floating_point()) {
    if (const auto fault = first_where(~isfinite(values), values, "x", {}))
      fail("the input {} is not a finite float32; repair or remove that sample", *fault);
    if (const auto fault =
            format.divisor > 1 ? first_where(values != values.round(), values, "x", {}) : std::nullopt)
      fail("the input {} is a fraction, but the model scales pixels itself; give them from 0 to {}", *fault,
           format.divisor);
  }
  return samples;
}

Json checked_reading(const Json& reading) {
  return conform_part("data", reading, schema::object(reading_options()));
}

}  // namespace reel::experiment
