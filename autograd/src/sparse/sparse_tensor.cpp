// Sparse tensors are made of dense ops, which give them their gradients and their devices.

#include <algorithm>

#include "ops/checks.hpp"
#include "reel/autograd/sparse.hpp"

namespace reel {

struct detail::SparseAccess {
  static SparseTensor make(Tensor indices, Tensor values, const Shape& shape, bool is_coalesced) {
    return {std::move(indices), std::move(values), shape, is_coalesced};
  }
};

namespace {

constexpr const char* factory = "sparse_coo_tensor";

void check_parts(const Tensor& indices, const Tensor& values) {
  if (!indices.defined() || !values.defined()) fail("{}: the indices or the values are undefined", factory);
  detail::require_indices(factory, indices.dtype());
  if (indices.dim() != 2 || values.dim() == 0 || indices.size(1) != values.size(0)) {
    fail(
        "{}: the indices are {} and the values {}; give the indices a row for each sparse dimension, and a "
        "column for each value",
        factory, indices.shape(), values.shape());
  }
  if (indices.size(0) > max_rank - (values.dim() - 1)) {
    fail(
        "{}: the indices {} and the values {} make more than {} dimensions; give the indices a row for each "
        "dimension, not for each value",
        factory, indices.shape(), values.shape(), max_rank);
  }
}

/// Since the product fits, so does each place's number.
void check_countable(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) fail("{}: the shape {} has a negative size; sizes are 0 or more", factory, shape);
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count))
      fail("{}: the shape {} has too many elements to count in 64 bits; check its sizes", factory, shape);
  }
}

void check_in_range(const Tensor& indices, const Shape& shape, Site site) {
  for (int dim = 0; dim < indices.size(0); ++dim) {
    const Tensor row = indices.select(0, dim, site);
    const Tensor is_outside = row.lt(0, site).logical_or(row.ge(shape[dim], site), site);
    if (!is_outside.any().item<bool>(site)) continue;
    const auto entry = nonzero(is_outside).min().item<std::int64_t>();
    fail(
        "{}: entry {} has the index {} in dimension {}, which is out of range for the shape {}; indices run "
        "from 0 to below the size",
        factory, entry, row.select(0, entry).item<std::int64_t>(), dim, shape);
  }
}

/// The row-major number of each entry's place among the sparse dimensions.
Tensor flat_places(const Tensor& indices, const Shape& shape, Site site) {
  Tensor places = zeros(indices.size(1), {int64, indices.device()}, site);
  for (int dim = 0; dim < indices.size(0); ++dim)
    places = places.mul(shape[dim], site).add(indices.select(0, dim, site), site);
  return places;
}

/// The shape with its sparse dimensions as one.
Shape flat_shape(const Shape& shape, int sparse_dim) {
  Shape flat = shape.slice(sparse_dim, shape.size());
  flat.insert(0, shape.slice(0, sparse_dim).numel());
  return flat;
}

/// The different places of some entries, in row-major order.
struct Places {
  Tensor first_entry;  ///< of each place
  Tensor of_entry;     ///< which of the places each entry is at
};

Places distinct_places(const Tensor& indices, const Shape& shape, Site site) {
  const std::int64_t count = indices.size(1);
  const auto [sorted, order] = flat_places(indices, shape, site).sort(0, false, site);
  const Tensor differs = sorted.narrow(0, 1, count - 1, site).ne(sorted.narrow(0, 0, count - 1, site), site);
  const Tensor is_first = cat({ones(1, {bool_, indices.device()}, site), differs}, 0, site);
  return {order.masked_select(is_first, site),
          order.index_copy(0, order, is_first.to(int64, site).cumsum(0).sub(1, site), site)};
}

void require_coalesced(const char* op, const SparseTensor& tensor) {
  if (tensor.is_coalesced()) return;
  fail(
      "{0}: the sparse tensor is not coalesced, so a place may occur twice; call coalesce() first, or take "
      "the stored {0} as they are",
      op);
}

}  // namespace

SparseTensor::SparseTensor(Tensor indices, Tensor values, const Shape& shape, bool is_coalesced)
    : indices_(std::move(indices)),
      values_(std::move(values)),
      shape_(shape),
      is_coalesced_(is_coalesced || values_.size(0) < 2) {}

std::int64_t SparseTensor::size(std::int64_t dim) const {
  if (shape_.empty()) fail("size: a 0-d tensor has no dimension {}; use shape()", dim);
  return shape_[wrap_dim("size", dim, shape_.size())];
}

Tensor SparseTensor::indices() const {
  require_coalesced("indices", *this);
  return indices_;
}

Tensor SparseTensor::values() const {
  require_coalesced("values", *this);
  return values_;
}

SparseTensor SparseTensor::coalesce(Site site) const {
  if (is_coalesced_) return *this;
  const Places places = distinct_places(indices_, shape_, site);
  Shape kept = values_.shape();
  kept[0] = places.first_entry.numel();
  return {indices_.index_select(1, places.first_entry, site),
          zeros(kept, {dtype(), device()}, site).index_add_(0, places.of_entry, values_, 1, site), shape_,
          true};
}

std::optional<SparseTensor> SparseTensor::grad(Site site) const {
  const Tensor of_values = values_.grad();
  if (!of_values.defined()) return {};
  if (is_coalesced_) return SparseTensor(indices_, of_values, shape_, true);
  // Entries at one place each have that place's gradient, so these must not add up.
  const Tensor first = distinct_places(indices_, shape_, site).first_entry;
  return SparseTensor(indices_.index_select(1, first, site), of_values.index_select(0, first, site), shape_,
                      true);
}

Tensor SparseTensor::to_dense(Site site) const {
  check_shape("to_dense", shape_);
  return zeros(flat_shape(shape_, sparse_dim()), {dtype(), device()}, site)
      .index_add_(0, flat_places(indices_, shape_, site), values_, 1, site)
      .view(shape_, site);
}

SparseTensor SparseTensor::to(Device device, Site site) const {
  return {indices_.to(device, site), values_.to(device, site), shape_, is_coalesced_};
}

SparseTensor SparseTensor::to(DType dtype, Site site) const {
  return {indices_, values_.to(dtype, site), shape_, is_coalesced_};
}

SparseTensor SparseTensor::t(Site site) const {
  if (dim() != 2 || dense_dim() != 0) {
    fail("t: the sparse tensor is {}, with {} sparse dimensions; only a matrix with 2 can be transposed",
         shape_, sparse_dim());
  }
  return {indices_.flip(0, site), values_, {shape_[1], shape_[0]}, false};
}

SparseTensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, const Shape& shape,
                               const TensorOptions& options, Site site) {
  check_parts(indices, values);
  const auto sparse_dim = static_cast<int>(indices.size(0));
  if (shape.size() < sparse_dim ||
      shape.slice(sparse_dim, shape.size()) != values.shape().slice(1, values.dim())) {
    fail(
        "{}: the shape {} does not fit the indices {} and the values {}; give it a size for each row of the "
        "indices, and then the sizes of one value",
        factory, shape, indices.shape(), values.shape());
  }
  check_countable(shape);
  const Device device = options.device.value_or(values.device());
  // Checked where they are, so that indices from the host do not make a GPU wait.
  const Tensor places = indices.to(int64, site).clone();
  check_in_range(places, shape, site);
  Tensor stored = values.to(device, options.dtype.value_or(values.dtype()), site);
  if (options.requires_grad) stored = stored.detach().requires_grad_();
  return detail::SparseAccess::make(places.to(device, site), stored, shape, false);
}

SparseTensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, Site site) {
  check_parts(indices, values);
  Shape shape = Shape::filled(static_cast<int>(indices.size(0)), 0);
  for (int dim = 0; dim < shape.size() && indices.numel() > 0; ++dim) {
    const auto largest = indices.select(0, dim, site).amax().item<std::int64_t>(site);
    shape[dim] =
        std::clamp<std::int64_t>(largest, -1, INT64_MAX - 1) + 1;  // the range check refuses the rest
  }
  for (int dim = 1; dim < values.dim(); ++dim) shape.push_back(values.size(dim));
  return sparse_coo_tensor(indices, values, shape, {}, site);
}

SparseTensor to_sparse(const Tensor& x, std::optional<Dim> sparse_dim, Site site) {
  const std::int64_t wanted = sparse_dim.value_or(x.dim());
  if (wanted < std::min(x.dim(), 1) || wanted > x.dim()) {
    fail("to_sparse: sparse_dim is {} for a tensor of {}; use {} to {}", wanted, x.shape(),
         std::min(x.dim(), 1), x.dim());
  }
  const auto rank = static_cast<int>(wanted);
  Tensor is_kept = x.ne(0, site);
  while (is_kept.dim() > rank) is_kept = is_kept.any(-1);
  const Tensor indices = nonzero(is_kept, site).t(site).contiguous();
  const Tensor slices = x.reshape(flat_shape(x.shape(), rank), site);
  return detail::SparseAccess::make(
      indices, slices.index_select(0, flat_places(indices, x.shape(), site), site), x.shape(), true);
}

}  // namespace reel
