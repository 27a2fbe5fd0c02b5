#include "explain/picture.hpp"

#include <algorithm>
#include <span>

#include "numbers.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

constexpr std::int64_t most_listed = 16;
constexpr std::int64_t longest_side = 32;
constexpr std::int64_t most_planes = 8;
constexpr std::int64_t most_cells = longest_side * longest_side;

std::string listed(std::span<const double> values, const Shape& shape, int dim, bool are_bools) {
  if (dim == std::ssize(shape))
    return are_bools ? (values[0] != 0 ? "True" : "False") : number_text(values[0]);
  const std::size_t each = values.size() / shape[dim];
  std::string list = "[";
  for (std::size_t at = 0; at < values.size(); at += each) {
    list += (at > 0 ? ", " : "") + listed(values.subspan(at, each), shape, dim + 1, are_bools);
  }
  return list + "]";
}

std::string summary(const Tensor& x) {
  if (x.numel() == 0) return text("shape {}, empty", x.shape());
  const Tensor values = x.is_floating_point() ? x : x.to(float64);
  if (!is_all_finite(values)) {
    const std::int64_t bad = x.numel() - count_of(isfinite(values));
    if (bad == x.numel()) return text("shape {}, none finite", x.shape());
    return text("shape {}, {} not finite, the others {}", x.shape(), bad, range_text(values));
  }
  const auto low = values.min().item<double>();
  const auto high = values.max().item<double>();
  if (low == high) return text("shape {}, all {}", x.shape(), number_text(low));
  const double mean = values.sum(float64).item<double>() / static_cast<double>(x.numel());
  return text("shape {}, from {} to {}, mean {}", x.shape(), number_text(low), number_text(high),
              number_text(mean));
}

void draw(Tensor x, Snapshot& snapshot) {
  while (x.dim() < 2) x = x.unsqueeze(0);
  snapshot.rows = std::min(x.size(-2), longest_side);
  snapshot.columns = std::min(x.size(-1), longest_side);
  x = x.narrow(-2, 0, snapshot.rows).narrow(-1, 0, snapshot.columns);
  for (int dim = 0; dim < x.dim() - 2; ++dim) x = x.narrow(dim, 0, std::min(x.size(dim), most_planes));
  x = x.reshape({-1, snapshot.rows, snapshot.columns});
  snapshot.planes = std::min({x.size(0), most_planes, most_cells / (snapshot.rows * snapshot.columns)});
  snapshot.cells = x.narrow(0, 0, snapshot.planes).to_vector<double>();
}

}  // namespace

Picture picture_of(const Tensor& x) {
  if (!x.defined()) return nullptr;
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->shape = x.shape();
  snapshot->dtype = x.dtype();
  snapshot->is_whole = x.numel() > 0 && x.numel() <= most_listed;
  snapshot->text =
      snapshot->is_whole ? listed(x.to_vector<double>(), x.shape(), 0, x.dtype() == bool_) : summary(x);
  if (x.numel() > 0) draw(x, *snapshot);
  return snapshot;
}

std::string text_of(const Picture& picture) {
  if (!picture) return "None";
  const bool is_half = picture->dtype == float16 || picture->dtype == bfloat16;
  return is_half ? text("{} in {}", picture->text, picture->dtype) : picture->text;
}

std::int64_t count_in(const Picture& picture) {
  std::int64_t count = 1;
  for (const std::int64_t size : picture->shape) count *= size;
  return count;
}

bool is_short(const Picture& picture) { return picture && picture->is_whole && picture->text.size() <= 26; }

}  // namespace reel::inspect
