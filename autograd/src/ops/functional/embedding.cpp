#include "reel/autograd/ops/functional/embedding.hpp"

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"

namespace reel {

using namespace detail;

namespace {

/// Scales down the weight's rows at the 1-d `places`. A row that is named twice gets the same values twice.
void limit_norms(const Tensor& weight, const Tensor& places, double max_norm, double order) {
  const Tensor rows = widened(weight.index_select(0, places));
  const Tensor norms = rows.norm(order, 1, keepdim);
  const Tensor factors = where(norms > max_norm, max_norm / (norms + 1e-7), 1);
  weight.index_copy_(0, places, (rows * factors).to(weight.dtype()));
}

/// `index_add` adds in the order of the indices, so the sums are the same in every run.
Tensor embedding_gradient(const Tensor& g, const Tensor& indices, const Shape& shape,
                          const EmbeddingOptions& options) {
  const Tensor places = indices.to(g.device()).reshape(indices.numel());  // a 0-d one may be on the CPU
  Tensor terms = g.reshape({places.numel(), shape[1]});
  if (options.scale_grad_by_freq) {
    const Tensor counts =
        zeros(shape[0], {places.dtype(), g.device()}).index_add_(0, places, ones_like(places));
    terms = widened(terms) / counts.index_select(0, places).unsqueeze(1);
  }
  Tensor sums = zeros(shape, {terms.dtype(), g.device()}).index_add_(0, places, terms);
  if (options.padding_idx) sums.select(0, *options.padding_idx).zero_();
  return sums;
}

}  // namespace

Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options, Site site) {
  static constexpr Op op{"embedding", "dweight = the rows of g, added up at their indices"};
  Call call(op, site, indices, weight);
  require_indices(op.name, call[0].dtype());
  if (call[1].rank() != 2)
    fail("embedding: the weight is {}; it must be [num_embeddings, embedding_dim]", weight.shape());
  const std::int64_t rows = weight.size(0);
  if (options.padding_idx && (*options.padding_idx < -rows || *options.padding_idx >= rows))
    fail("embedding: padding_idx is {}; it must name one of the {} rows", *options.padding_idx, rows);
  Shape shape = indices.shape();
  shape.push_back(weight.size(1));

  const Array places = reshaped(call[0], indices.numel());
  call.backend().check_indices(op.name, places, 0, rows);
  if (options.max_norm) {
    require_floating(op.name, weight.dtype());
    call.quietly([&] {
      limit_norms(weight, Tensor(places).to(weight.device()), *options.max_norm, options.norm_type);
    });
  }
  Array out = call.allocate(shape, weight.dtype());
  call.backend().index_select(reshaped(out, {places.numel(), weight.size(1)}), call[1], 0, places);
  call.moves(2 * out.numel(), out.dtype());
  return call.result(std::move(out), no_gradient,
                     [options](const Tensor& g, const Input<0>& indices, const InputShape& weight_shape) {
                       return embedding_gradient(g, indices, weight_shape, options);
                     });
}

Tensor one_hot(const Tensor& labels, std::int64_t num_classes, Site site) {
  static constexpr Op op{"one_hot"};
  Call call(op, site, labels);
  if (call[0].dtype() != int64)
    fail("one_hot: the labels are {}, not int64; convert them with to(int64)", labels.dtype());
  if (num_classes == -1 && labels.numel() > 0) {
    const auto largest = call.quietly([&] { return labels.max(); }).item<std::int64_t>(site);
    num_classes = std::clamp<std::int64_t>(largest, 0, INT64_MAX - 1) + 1;
  }
  if (num_classes < 1) {
    fail("one_hot: num_classes is {}; it must be 1 or more, or -1 where there are labels to tell it",
         num_classes);
  }
  call.backend().check_labels(op.name, call[0], num_classes, {});
  Shape shape = labels.shape();
  shape.push_back(num_classes);
  return call.result(call.compose(
      [&] { return zeros(shape, {int64, labels.device()}).scatter_(-1, labels.unsqueeze(-1), 1); }));
}

}  // namespace reel
