#include "data/text_windows.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"
#include "reel/data/text_file.hpp"
#include "reel/data/unicode.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t largest_text = std::size_t{1} << 30U;
constexpr std::size_t code_points = 0x110000;
constexpr std::int32_t no_token = -1;

data::TextFile read_file(const Section& options) {
  const std::string& path = options["path"].string();
  try {
    return data::read_characters(path, largest_text);
  } catch (const Error& error) {
    options.refuse("path", text("'{}' {}", path, error.what()));
  }
}

/// In the order of their code points.
std::u32string distinct_characters(const std::u32string& characters) {
  std::vector<bool> occurs(code_points);
  for (const char32_t character : characters) occurs[character] = true;
  std::u32string distinct;
  for (char32_t character = 0; character < code_points; ++character) {
    if (occurs[character]) distinct += character;
  }
  return distinct;
}

/// With `spare` zeros at the end. int32 halves the memory of a long text.
Tensor tokenize(const Section& options, const data::TextFile& file, const std::u32string& vocabulary,
                std::int64_t spare) {
  std::vector<std::int32_t> token_of(code_points, no_token);
  std::int32_t next = 0;
  for (const char32_t character : vocabulary) {
    if (character == data::bad_byte) options.refuse("vocabulary", "is not UTF-8");
    if (token_of[character] != no_token)
      options.refuse("vocabulary", text("has {} twice; keep one", character_name(character)));
    token_of[character] = next++;
  }
  Tensor tokens = zeros({std::ssize(file.characters) + spare}, {.dtype = int32});
  const std::span<std::int32_t> values = tokens.span<std::int32_t>();
  for (std::size_t at = 0; at < file.characters.size(); ++at) {
    values[at] = token_of[file.characters[at]];
    if (values[at] != no_token) continue;
    options.refuse(
        "vocabulary",
        text("lacks {}, which is in line {} of '{}'; the vocabulary is this key's, or else that of "
             "init_from's weights, so remove the character from the text, or skip those weights",
             character_name(file.characters[at]), file.line_at(at), options["path"].string()));
  }
  return tokens;
}

/// Views, so overlapping windows take no memory.
Samples windows(const Tensor& tokens, std::int64_t first, std::int64_t count, std::int64_t stride,
                std::int64_t context) {
  const auto from = [&](std::int64_t offset) {
    return Tensor(tokens.array().as_strided({count, context}, {stride, 1}, offset));
  };
  return {.input = from(first), .target = from(first + 1)};
}

}  // namespace

Dataset read_text_windows(const Section& options) {
  if (!options["target"].is_null())
    options.refuse("target", "does not apply to a text, whose targets are the next characters; remove it");
  const data::TextFile file = read_file(options);
  const std::string& path = options["path"].string();
  const std::int64_t context = options["context"].integer();
  const std::int64_t size = std::ssize(file.characters);
  const double fraction = options.value_or("validation_fraction", 0.1).number();
  const std::int64_t held_out =
      fraction == 0 ? 0 : std::max<std::int64_t>(1, std::llround(fraction * static_cast<double>(size)));
  const std::int64_t trained_on = size - held_out;
  if (size == 0) options.refuse("path", text("'{}' is empty", path));
  if (trained_on <= context) {
    options.refuse("context",
                   text("is {}, but '{}' leaves only {} characters to train on; lower it, or use a "
                        "longer text",
                        context, path, trained_on));
  }

  Dataset dataset{.classes_origin = text("the vocabulary of '{}'", path), .source = path, .overlap = context};
  dataset.vocabulary = options["vocabulary"].is_null() ? distinct_characters(file.characters)
                                                       : data::from_utf8(options["vocabulary"].string());
  dataset.classes = std::ssize(dataset.vocabulary);
  const Tensor tokens = tokenize(options, file, dataset.vocabulary, context);
  dataset.train = windows(tokens, 0, trained_on - context, 1, context);
  if (held_out > 0) {
    // The first input is the last training character, so that each held-out one is predicted once.
    const std::int64_t count = ceil_div(held_out, context);
    dataset.validation = windows(tokens, trained_on - 1, count, context, context);
    dataset.validation->lengths = (held_out - arange(count) * context).clamp_max(context);
  }
  if (file.is_windows_1252) {
    dataset.warnings.push_back(
        text("'{}' is not UTF-8, and is read as Windows-1252; if it is not that, save it as UTF-8", path));
  }
  return dataset;
}

}  // namespace reel::experiment
