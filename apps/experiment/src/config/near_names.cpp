#include "config/near_names.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace reel::experiment {
namespace {

/// Common words for the same thing, which no spelling rule would connect.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {{"learning_rate", "lr"},
                                                                      {"dense", "linear"},
                                                                      {"fc", "linear"},
                                                                      {"fully_connected", "linear"},
                                                                      {"units", "out_features"},
                                                                      {"filters", "out_channels"},
                                                                      {"pool_size", "kernel_size"},
                                                                      {"rate", "p"},
                                                                      {"epsilon", "eps"},
                                                                      {"num_epochs", "epochs"},
                                                                      {"layers", "model"},
                                                                      {"dataset", "data"},
                                                                      {"lr_scheduler", "schedule"},
                                                                      {"criterion", "loss"},
                                                                      {"count", "times"},
                                                                      {"repeats", "times"},
                                                                      {"pattern", "params"},
                                                                      {"match", "params"},
                                                                      {"block_size", "context"},
                                                                      {"grad_clip", "clip_grad_norm"},
                                                                      {"mixed_precision", "precision"},
                                                                      {"dtype", "precision"},
                                                                      {"autocast", "precision"},
                                                                      {"loss_scale", "init_scale"},
                                                                      {"float32", "fp32"},
                                                                      {"float16", "fp16"},
                                                                      {"half", "fp16"},
                                                                      {"bfloat16", "bf16"}};

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// The edits between two names, letter case aside. Swapping neighbours is one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  const auto same = [&](std::size_t i, std::size_t j) { return lower(a[i - 1]) == lower(b[j - 1]); };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = edits[i][j];
      best = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) best = std::min(best, edits[i - 2][j - 2] + 1);
    }
  }
  return edits[a.size()][b.size()];
}

/// One edit, or 3 in 10 letters, as long as some letter is left.
bool is_slip(std::string_view given, std::string_view name) {
  const std::size_t letters = std::max(given.size(), name.size());
  const std::size_t allowed = letters < 2 ? 0 : std::max<std::size_t>(1, letters * 3 / 10);
  return given.size() <= name.size() + allowed && edit_distance(given, name) <= allowed;
}

bool is_start(std::string_view given, std::string_view name) {
  return given.size() >= 4 && std::ranges::equal(given, name.substr(0, given.size()), {}, lower, lower);
}

bool is_synonym(std::string_view given, std::string_view name) {
  return std::ranges::any_of(
      synonyms, [&](const auto& pair) { return pair.second == name && is_slip(given, pair.first); });
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view given, const std::vector<std::string>& valid) {
  for (const auto is_near : {is_slip, is_synonym, is_start}) {
    std::optional<std::string> best;
    for (const std::string& name : valid) {
      if (!is_near(given, name)) continue;
      if (!best || edit_distance(given, name) < edit_distance(given, *best)) best = name;
    }
    if (best) return best;
  }
  return {};
}

}  // namespace reel::experiment
