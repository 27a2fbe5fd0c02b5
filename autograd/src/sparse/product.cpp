// The product of a sparse matrix and a dense one: y[row] += value * b[column], for each entry.

#include <algorithm>

#include "ops/checks.hpp"
#include "reel/autograd/sparse.hpp"

namespace reel {

using namespace detail;

namespace {

/// Calls `body(part)` for a few entries at a time, where `part(list)` gives their items of a list. A row of
/// the dense factor for every entry at once could take more memory than the sparse matrix saves.
template <class Body>
void for_some_entries(const Tensor& entries, std::int64_t width, const Body& body) {
  // A CPU's rows should stay in its cache, and a GPU wants few launches.
  const std::int64_t elements = std::int64_t{1} << (entries.device().is_cpu() ? 17 : 24);
  const std::int64_t step = std::max<std::int64_t>(elements / std::max<std::int64_t>(width, 1), 1);
  const std::int64_t count = entries.size(0);
  for (std::int64_t first = 0; first < std::max<std::int64_t>(count, 1); first += step)
    body([&](const Tensor& list) { return list.narrow(0, first, std::min(step, count - first)); });
}

/// Rows to select from, in a dtype that is wide enough for their sums.
Tensor wide_rows(const Tensor& matrix) { return matrix.to(compute_type(matrix.dtype())).contiguous(); }

/// The elements of a @ b^T at some places.
Tensor sampled_product(const Tensor& a, const Tensor& b, const Tensor& rows, const Tensor& columns) {
  const Tensor left = wide_rows(a);
  const Tensor right = wide_rows(b);
  std::vector<Tensor> sums;
  for_some_entries(rows, b.size(1), [&](const auto& part) {
    sums.push_back((left.index_select(0, part(rows)) * right.index_select(0, part(columns))).sum(1));
  });
  return cat(sums).to(b.dtype());
}

Tensor product(const Tensor& values, const Tensor& b, const Tensor& rows, const Tensor& columns,
               std::int64_t height, Site site) {
  static constexpr Op op{"sparse_mm", "dvalues = the elements of g @ b^T at the entries, db = a^T @ g",
                         AutocastClass::widest_input};
  Call call(op, site, values, b, rows, columns);
  require_same_dtype(call, {1});
  const std::int64_t width = b.size(1);
  check_shape(op.name, {height, width});
  Array y = call.compose([&] {
    const Tensor factors = wide_rows(call.tensor(0).unsqueeze(1));
    const Tensor right = wide_rows(call.tensor(1));
    const Tensor sums = zeros({height, width}, {right.dtype(), right.device()});
    for_some_entries(rows, width, [&](const auto& part) {
      sums.index_add_(0, part(rows), right.index_select(0, part(columns)).mul_(part(factors)));
    });
    return sums.to(call[0].dtype());
  });
  call.moves((3 * width + 1) * rows.numel(), y.dtype());
  return call.result(
      std::move(y),
      [](const Tensor& g, const Input<1>& b, const Input<2>& rows, const Input<3>& columns) {
        return sampled_product(g, b, rows, columns);
      },
      [](const Tensor& g, const Input<0>& values, const Input<2>& rows, const Input<3>& columns,
         const InputShape& shape) {
        const Shape of_b = shape;
        // NOLINTNEXTLINE(readability-suspicious-call-argument): swapping them transposes the matrix
        return product(values, g, columns, rows, of_b[0], {});
      });
}

void check_factors(const char* op, const SparseTensor& sparse, const Tensor& dense, bool takes_vector) {
  if (sparse.dim() != 2 || sparse.dense_dim() != 0) {
    fail("{}: the sparse tensor is {}, with {} sparse dimensions; give a matrix with 2", op, sparse.shape(),
         sparse.sparse_dim());
  }
  if (dense.dim() != 2 && (!takes_vector || dense.dim() != 1))
    fail("{}: the dense factor is {}; reshape it to a matrix", op, dense.shape());
}

void check_inner_size(const char* op, const Shape& a, const Shape& b) {
  if (a.back() == b[0]) return;
  fail("{}: {} and {} disagree on the inner size ({} and {}); transpose one?", op, a, b, a.back(), b[0]);
}

/// With `row_dim` 1, it is the transpose of `a` that multiplies. b may be a vector.
Tensor times(const SparseTensor& a, int row_dim, const Tensor& b, Site site) {
  if (b.dim() == 1) return times(a, row_dim, b.unsqueeze(1, site), site).select(1, 0, site);
  const Tensor indices = a.stored_indices();
  return product(a.stored_values(), b, indices.select(0, row_dim, site), indices.select(0, 1 - row_dim, site),
                 a.size(row_dim), site);
}

}  // namespace

Tensor sparse::mm(const SparseTensor& a, const Tensor& b, Site site) {
  check_factors("sparse_mm", a, b, false);
  check_inner_size("sparse_mm", a.shape(), b.shape());
  return times(a, 0, b, site);
}

Tensor matmul(const SparseTensor& a, const Tensor& b, Site site) {
  check_factors("matmul", a, b, true);
  check_inner_size("matmul", a.shape(), b.shape());
  return times(a, 0, b, site);
}

Tensor matmul(const Tensor& a, const SparseTensor& b, Site site) {
  check_factors("matmul", b, a, true);
  check_inner_size("matmul", a.shape(), b.shape());
  return times(b, 1, a.t(site), site).t(site).contiguous();
}

}  // namespace reel
