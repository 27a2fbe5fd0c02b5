#include "reel/experiment/generate.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "model/outputs.hpp"
#include "precision.hpp"
#include "reel/amp/autocast.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/unicode.hpp"

namespace reel::experiment {
namespace {

void check_options(const GenerateOptions& options) {
  if (options.length < 0) fail("generate: the length is {}; use 0 or more", options.length);
  if (!(options.temperature >= 0) || std::isinf(options.temperature))
    fail("generate: the temperature is {}; use a finite number of 0 or more", options.temperature);
  if (options.top_k && *options.top_k < 1) fail("generate: top-k is {}; use 1 or more", *options.top_k);
}

std::vector<std::int64_t> prompt_tokens(const std::string& prompt, const std::u32string& vocabulary) {
  std::u32string characters = data::from_utf8(prompt);
  data::unify_line_ends(characters);
  if (characters.empty()) characters = vocabulary.find(U'\n') == std::u32string::npos ? vocabulary[0] : U'\n';
  std::vector<std::int64_t> tokens;
  for (const char32_t character : characters) {
    if (character == data::bad_byte)
      fail("generate: the prompt is not UTF-8 at its character {}", tokens.size() + 1);
    const std::size_t token = vocabulary.find(character);
    if (token == std::u32string::npos) {
      fail("generate: character {} of the prompt, {}, is not in the model's vocabulary; use only {}",
           tokens.size() + 1, character_name(character), Json(data::to_utf8(vocabulary)));
    }
    tokens.push_back(static_cast<std::int64_t>(token));
  }
  return tokens;
}

/// Of the character after the tokens. The model gets a whole window, as in training, and a causal one does
/// not see the padding at its end.
Tensor next_scores(const TrainedModel& trained, const std::vector<std::int64_t>& tokens) {
  const InputFormat& input = trained.preprocessing.format();
  const std::int64_t seen = std::min(input.shape[0], std::ssize(tokens));
  std::vector<std::int64_t> window(tokens.end() - seen, tokens.end());
  window.resize(input.shape[0]);
  const Tensor outputs = (*trained.model)(trained.preprocessing(tensor(window).unsqueeze(0)));
  const Tensor rows = output_rows(outputs, {.shape = input.shape});
  return rows.select(0, seen - 1).narrow(0, 0, std::ssize(input.vocabulary)).to(Device(), float64);
}

std::int64_t draw(const Tensor& scores, const GenerateOptions& options, Generator& generator) {
  const std::int64_t choices = options.temperature == 0 ? 1 : options.top_k.value_or(scores.numel());
  const auto [best, tokens] = scores.topk(std::min(choices, scores.numel()));
  if (choices == 1) return tokens.item<std::int64_t>();
  const Tensor weights = ((best - best.max()) / options.temperature).exp();
  return tokens.index_select(0, weights.multinomial(1, false, &generator)).item<std::int64_t>();
}

}  // namespace

std::string generate(const TrainedModel& trained, const GenerateOptions& options) {
  const std::u32string& vocabulary = trained.preprocessing.format().vocabulary;
  if (vocabulary.empty()) {
    fail(
        "generate: the model was trained on data of the type {}, and only a model of a \"text\" can write "
        "one",
        trained.config["data"]["type"]);
  }
  check_options(options);
  const NoGrad paused;
  const amp::Autocast casting(usable_precision(trained));
  Generator generator(options.seed);
  std::vector<std::int64_t> tokens = prompt_tokens(options.prompt, vocabulary);
  std::u32string written;
  while (std::ssize(written) < options.length) {
    tokens.push_back(draw(next_scores(trained, tokens), options, generator));
    written += vocabulary[tokens.back()];
  }
  return data::to_utf8(written);
}

}  // namespace reel::experiment
