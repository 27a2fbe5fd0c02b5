#include "metrics/examples.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "metrics/answers.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"
#include "reel/data/image.hpp"
#include "reel/data/transforms.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t most_mistakes = 24;
constexpr std::int64_t most_points = 1500;
constexpr std::int64_t most_scatters = 4;
constexpr std::size_t most_cells = 24;

std::string base64(const std::vector<std::byte>& bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto byte = [&](std::size_t at) {
    return at < bytes.size() ? std::to_integer<unsigned>(bytes[at]) : 0U;
  };
  std::string coded;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const unsigned bits = byte(at) << 16U | byte(at + 1) << 8U | byte(at + 2);
    for (std::size_t i = 0; i < 4; ++i)
      coded += at + i <= bytes.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return coded;
}

/// A small PNG in base 64.
std::string thumbnail(const Tensor& image) {
  constexpr std::int64_t longest = 128;
  const std::int64_t side = std::max({image.size(1), image.size(2), longest});
  return base64(data::encode_png(
      data::resize(image, ceil_div(image.size(1) * longest, side), ceil_div(image.size(2) * longest, side))));
}

std::size_t place_of_largest(const std::vector<double>& values) {
  return std::ranges::max_element(values) - values.begin();
}

}  // namespace

double Examples::size_of(const double* truth, const double* answer, std::int64_t width) const {
  if (format_.task == Task::classification) {
    const auto label = static_cast<std::int64_t>(*truth);
    return std::max_element(answer, answer + width) == answer + label ? 0 : 1 / answer[label];
  }
  double size = 0;
  for (std::int64_t i = 0; i < width; ++i) {
    const double error = (answer[i] - truth[i]) / (format_.meaning.std.empty() ? 1 : format_.meaning.std[i]);
    if (format_.task == Task::regression || (answer[i] > 0.5) != (truth[i] > 0.5)) size += error * error;
  }
  return size;
}

void Examples::add(std::int64_t first, const Tensor& outputs, const Tensor& targets) {
  const bool has_numbers = format_.task == Task::regression;
  const Tensor answers = has_numbers
                             ? in_original_units(outputs, format_.meaning)
                             : probabilities_of(outputs, format_.task, experiment_.loss.takes_probabilities);
  const Tensor truths = in_original_units(
      (format_.is_soft ? targets.argmax(1) : targets).reshape({targets.size(0), -1}), format_.meaning);
  const std::int64_t width = answers.size(1);
  if (has_numbers && !format_.is_input) scatters_.resize(std::min(width, most_scatters));
  for (std::int64_t row = 0; row < answers.size(0); ++row) {
    const double* truth = truths.data_ptr<double>() + row * truths.size(1);
    const double* answer = answers.data_ptr<double>() + row * width;
    for (std::size_t i = 0; i < scatters_.size() && (first + row) % ceil_div(split_.size(), most_points) == 0;
         ++i)
      scatters_[i].emplace_back(Json::List{truth[i], answer[i]});
    const double size = size_of(truth, answer, width);
    if (!(size > (mistakes_.size() < most_mistakes ? 0 : mistakes_.back().size))) continue;
    mistakes_.insert(std::ranges::upper_bound(mistakes_, size, std::greater(), &Mistake::size),
                     {size, first + row, {truth, truth + truths.size(1)}, {answer, answer + width}});
    if (mistakes_.size() > most_mistakes) mistakes_.pop_back();
  }
}

Json::Object Examples::verdict(const Mistake& mistake) const {
  const std::int64_t width = std::ssize(mistake.answer);
  if (format_.is_input)
    return {{"error", text("{:.4g}", std::sqrt(mistake.size / static_cast<double>(width)))}};
  if (chooses_one_class(format_)) {
    const std::vector<double> chances =
        format_.task == Task::binary ? std::vector{1 - mistake.answer[0], mistake.answer[0]} : mistake.answer;
    const std::vector<std::string> names = numbered_names(format_.meaning.classes, std::ssize(chances));
    const std::size_t guess = place_of_largest(chances);
    return {{"true", names[std::lround(mistake.truth[0])]},
            {"predicted", names[guess]},
            {"probability", text("{:.3f}", chances[guess])}};
  }
  // Scaling a target there and back leaves noise where it was 0.
  std::vector<double> truth = mistake.truth;
  for (std::size_t i = 0; i < format_.meaning.std.size(); ++i) {
    if (std::abs(truth[i]) < 1e-6 * std::abs(format_.meaning.mean[i])) truth[i] = 0;
  }
  const auto shown = [](const std::vector<double>& numbers) {
    constexpr std::size_t most_shown = 8;
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < numbers.size() && i <= most_shown; ++i)
      parts.push_back(i == most_shown ? "..." : text("{:.6g}", numbers[i]));
    return join(parts, ", ");
  };
  return {{"true", shown(truth)}, {"predicted", shown(mistake.answer)}};
}

Json Examples::describe(const Mistake& mistake) const {
  const Dataset& dataset = experiment_.data;
  const Samples sample = split_.take(tensor(std::vector{mistake.sample}));
  const std::int64_t id = sample.ids.defined() ? sample.ids.item<std::int64_t>() : mistake.sample;
  Json::Object cells =
      dataset.describe ? dataset.describe(sample).object() : Json::Object{{"sample", std::to_string(id)}};
  cells.resize(std::min(cells.size(), most_cells));
  Json described = Json::Object{{"verdict", verdict(mistake)}, {"sample", cells}};
  const Tensor input = dataset.loaded(sample).input.select(0, 0);
  if (input.dtype() == uint8 && input.dim() == 3 && input.size(0) <= 4)
    described.slot("png") = thumbnail(input);
  return described;
}

Json::Object Examples::to_json() const {
  Json::List mistakes;
  for (const Mistake& mistake : mistakes_) mistakes.push_back(describe(mistake));
  Json::Object scatters;
  const std::vector<std::string> names = numbered_names(format_.meaning.names, std::ssize(scatters_));
  for (std::size_t i = 0; i < scatters_.size(); ++i) scatters.push_back({names[i], scatters_[i]});
  return {{"mistakes", mistakes}, {"scatters", scatters}};
}

}  // namespace reel::experiment
