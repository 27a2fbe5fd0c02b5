// A tensor as PyTorch prints it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

#include "reel/autograd/tensor.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/backend.hpp"

namespace reel {
namespace {

constexpr std::string_view opening = "tensor(";
constexpr std::size_t line_width = 80;
/// A tensor with more elements than this shows only `edge` of them at both ends of each dimension.
constexpr std::int64_t most_printed_whole = 1000;
constexpr std::int64_t edge = 3;

/// Copies the ends of each dimension, from `dim` on, in which `shown` is smaller than `whole`.
void copy_edges(const Array& shown, const Array& whole, int dim) {
  if (dim == whole.rank()) return kernels::backend(shown).copy(shown, whole);
  if (shown.size(dim) == whole.size(dim)) return copy_edges(shown, whole, dim + 1);
  copy_edges(shown.slice(dim, 0, edge), whole.slice(dim, 0, edge), dim + 1);
  copy_edges(shown.slice(dim, edge, edge), whole.slice(dim, whole.size(dim) - edge, edge), dim + 1);
}

Array shown_part(const Array& whole) {
  if (whole.numel() <= most_printed_whole) return whole;
  Shape shape = whole.shape();
  for (std::int64_t& size : shape) size = std::min(size, 2 * edge);
  Array shown = Array::empty(shape, whole.dtype(), whole.device());
  copy_edges(shown, whole, 0);
  return shown;
}

/// Each element as text, in row-major order, and the width to which they are padded.
struct Cells {
  std::vector<std::string> texts;
  std::size_t width = 1;
};

Cells integer_cells(const std::vector<std::int64_t>& values, bool are_bools) {
  Cells cells;
  for (const std::int64_t value : values) {
    cells.texts.push_back(are_bools ? (value != 0 ? "True" : "False") : text("{}", value));
    cells.width = std::max(cells.width, cells.texts.back().size());
  }
  return cells;
}

/// Zeros, infinities and NaN have no say in the notation or the width.
bool sets_format(double value) { return value != 0 && std::isfinite(value); }

/// One notation serves all the elements: whole numbers, four decimals, or scientific.
const char* notation_for(const std::vector<double>& values) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  bool all_whole = true;
  for (const double value : values) {
    if (!sets_format(value)) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
    all_whole = all_whole && value == std::ceil(value);
  }
  if (most / least > 1000 || most > 1e8 || least < 1e-4) return "{:.4e}";
  return all_whole ? "{:.0f}." : "{:.4f}";
}

Cells real_cells(const std::vector<double>& values) {
  const char* notation = notation_for(values);
  Cells cells;
  for (const double value : values) {
    if (std::isfinite(value)) {
      cells.texts.push_back(fmt::format(fmt::runtime(notation), value));
    } else {
      cells.texts.emplace_back(std::isnan(value) ? "nan" : (value < 0 ? "-inf" : "inf"));
    }
    if (sets_format(value)) cells.width = std::max(cells.width, cells.texts.back().size());
  }
  return cells;
}

Cells cells_of(const Array& array) {
  const Tensor values(array);
  if (values.is_floating_point()) return real_cells(values.to_vector<double>());
  return integer_cells(values.to_vector<std::int64_t>(), array.dtype() == bool_);
}

/// Sets the cells of a tensor that has elements in nested brackets.
class Brackets {
 public:
  Brackets(const Array& whole, std::string& out) : Brackets(whole, shown_part(whole), out) {}

  void write(int dim) {
    if (dim == shown_.size()) return write_cell();
    out_ += '[';
    // The dots that stand for what is left out take a place among the entries.
    const bool is_cut = shown_[dim] != whole_[dim];
    const std::int64_t entries = shown_[dim] + (is_cut ? 1 : 0);
    for (std::int64_t entry = 0; entry < entries; ++entry) {
      if (entry > 0) write_separator(dim, entry);
      if (is_cut && entry == edge) {
        out_ += dim == shown_.size() - 1 ? " ..." : "...";
      } else {
        write(dim + 1);
      }
    }
    out_ += ']';
  }

 private:
  Brackets(const Array& whole, const Array& shown, std::string& out)
      : whole_(whole.shape()), shown_(shown.shape()), cells_(cells_of(shown)), out_(out) {}

  void write_cell() {
    const std::string& cell = cells_.texts[next_cell_++];
    if (cell.size() < cells_.width) out_.append(cells_.width - cell.size(), ' ');
    out_ += cell;
  }

  void write_separator(int dim, std::int64_t entry) {
    const std::size_t bracket_column = opening.size() + dim;
    const std::size_t cells_in_line =
        std::max<std::size_t>((line_width - bracket_column) / (cells_.width + 2), 1);
    const int inner_dims = shown_.size() - 1 - dim;
    if (inner_dims == 0 && entry % cells_in_line != 0) {
      out_ += ", ";
      return;
    }
    out_ += ',';
    out_.append(std::max(inner_dims, 1), '\n');
    out_.append(bracket_column + 1, ' ');
  }

  Shape whole_;
  Shape shown_;
  Cells cells_;
  std::size_t next_cell_ = 0;
  std::string& out_;
};

/// What the elements do not tell.
std::vector<std::string> suffixes_of(const Tensor& tensor) {
  std::vector<std::string> suffixes;
  if (!tensor.device().is_cpu()) suffixes.push_back(text("device='{}'", tensor.device()));
  const bool is_empty = tensor.numel() == 0;
  if (is_empty && tensor.dim() != 1) {
    const std::string sizes = to_string(tensor.shape());
    suffixes.push_back(text("size=({})", sizes.substr(1, sizes.size() - 2)));
  }
  const DType dtype = tensor.dtype();
  const bool is_evident = dtype == float32 || (!is_empty && (dtype == int64 || dtype == bool_));
  if (!is_evident) suffixes.push_back(text("dtype=torch.{}", dtype));
  if (const GradFn node = tensor.grad_fn()) {
    suffixes.push_back(text("grad_fn=<{}>", node->name()));
  } else if (tensor.requires_grad()) {
    suffixes.emplace_back("requires_grad=True");
  }
  return suffixes;
}

void write_suffixes(const std::vector<std::string>& suffixes, std::string& out) {
  const std::size_t newline = out.rfind('\n');
  // PyTorch counts the last line of the elements as two characters longer than it is.
  std::size_t column = out.size() - (newline == std::string::npos ? 0 : newline + 1) + 2;
  for (const std::string& suffix : suffixes) {
    column += 2 + suffix.size();
    if (column <= line_width) {
      out += ", ";
    } else {
      out += ",\n" + std::string(opening.size(), ' ');
      column = opening.size() + suffix.size();
    }
    out += suffix;
  }
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "None";
  if (detail::is_observed()) detail::notify(&Observer::host_read, tensor, Site());
  const std::vector<std::string> suffixes = suffixes_of(tensor);

  const detail::Unwatched unwatched;
  std::string out(opening);
  if (tensor.numel() == 0) {
    out += "[]";
  } else {
    Brackets(tensor.array(), out).write(0);
  }
  write_suffixes(suffixes, out);
  return out + ')';
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return out << to_string(tensor); }

}  // namespace reel
