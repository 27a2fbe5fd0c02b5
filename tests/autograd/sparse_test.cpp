#include "reel/autograd/sparse.hpp"

#include "reel/autograd/thread_modes.hpp"
#include "support/tensors.hpp"

using namespace reel;

namespace {

/// Out of order, and with the place (1, 2) twice.
Tensor places() { return tensor({{1, 0, 1, 1}, {2, 1, 0, 2}}); }
SparseTensor example() { return sparse_coo_tensor(places(), tensor({1.0, 2.0, 3.0, 4.0}), {2, 4}); }

SparseTensor random_matrix(std::int64_t rows, std::int64_t columns, const Tensor& values) {
  const std::int64_t count = values.size(0);
  return sparse_coo_tensor(stack({randint(0, rows, {count}), randint(0, columns, {count})}), values,
                           {rows, columns});
}

}  // namespace

TEST_CASE("a sparse tensor's entries at one place add up") {
  const SparseTensor s = example();
  CHECK_EQ(s.numel(), 8);
  CHECK_EQ(s.nnz(), 4);
  CHECK_EQ(s.size(-1), 4);
  CHECK_FALSE(s.is_coalesced());
  CHECK_REFUSED(s.indices(), "indices", "coalesce()");
  CHECK_REFUSED(s.values(), "values", "coalesce()");
  CHECK_EQUAL(s.stored_indices(), places());
  CHECK_EQUAL(s.to_dense(), tensor({{0.0, 2.0, 0.0, 0.0}, {3.0, 0.0, 5.0, 0.0}}));
  CHECK_EQUAL(s.t().to_dense(), s.to_dense().t());
  CHECK_EQUAL(s.to(int8).to_dense(), s.to_dense().to(int8));

  const SparseTensor merged = s.coalesce();
  CHECK(merged.is_coalesced());
  CHECK_EQUAL(merged.indices(), tensor({{0, 1, 1}, {1, 0, 2}}));
  CHECK_EQUAL(merged.values(), tensor({2.0, 3.0, 5.0}));
  CHECK_EQ(sparse_coo_tensor(places(), ones({4})).shape(), Shape{2, 3});
}

TEST_CASE("a sparse tensor shares its values, and has indices of its own") {
  const Tensor indices = tensor({{0, 2}});
  const Tensor values = ones({2});
  const SparseTensor s = sparse_coo_tensor(indices, values, {3});
  indices.fill_(7);
  values.mul_(2);
  CHECK_EQUAL(s.to_dense(), tensor({2.0, 0.0, 2.0}));
}

TEST_CASE("to_sparse keeps what is not 0, of any dtype, rank and strides") {
  const Tensor x = tensor({{0, 3, 0}, {0, 0, 0}, {1, 0, 2}, {0, 0, 5}});
  for (const DType dtype : {bool_, uint8, int64, float16, bfloat16, float64}) {
    const Tensor turned = x.to(dtype).t();
    CHECK_EQUAL(to_sparse(turned).indices(), tensor({{0, 1, 2, 2}, {2, 0, 2, 3}}));
    CHECK_EQUAL(to_sparse(turned).to_dense(), turned);
  }
  const SparseTensor rows = to_sparse(x, 1);
  CHECK_EQ(rows.dense_dim(), 1);
  CHECK_EQUAL(rows.indices(), tensor({{0, 2, 3}}));
  CHECK_EQUAL(rows.to_dense(), x);
  CHECK_EQ(to_sparse(tensor({0.0, -0.0, std::nan("")})).nnz(), 1);
  for (const Tensor& odd :
       {full({}, 2), zeros({}), zeros({2, 3}), zeros({3, 0}), ones({1, 2, 1, 1, 1, 1, 1, 2})})
    CHECK_EQUAL(to_sparse(odd).coalesce().to_dense(), odd);
  CHECK_REFUSED(to_sparse(x, 3), "to_sparse", "1 to 2");
  CHECK_REFUSED(to_sparse(x, 0), "to_sparse", "1 to 2");
}

TEST_CASE("a sparse tensor's shape may be far too large for memory, but not for numel") {
  constexpr std::int64_t side = 3'000'000'000;
  const Tensor last = full({2, 3}, side - 1, {.dtype = int64});
  last[{1, 1}] = side - 2;  // a float64 could not tell the two places apart
  const SparseTensor s = sparse_coo_tensor(last, tensor({1.0, 2.0, 4.0}), {side, side});
  CHECK_EQ(s.numel(), side * side);
  CHECK_EQUAL(s.coalesce().values(), tensor({2.0, 5.0}));
  CHECK_REFUSED(s.to_dense(), "to_dense", "too many elements");
  CHECK_REFUSED((sparse_coo_tensor(last, ones({3}), {2 * side, side})), "too many elements");
  CHECK_REFUSED(sparse_coo_tensor(last * 2, ones({3})), "too many elements");
  CHECK_REFUSED((sparse_coo_tensor(full({1, 1}, INT64_MAX, {.dtype = int64}), ones({1}))), "out of range");
}

TEST_CASE("bad parts of a sparse tensor are refused") {
  const Tensor four = ones({4});
  CHECK_REFUSED((sparse_coo_tensor(places(), four, {2, 2})), "entry 0", "index 2", "dimension 1", "[2, 2]");
  CHECK_REFUSED(sparse_coo_tensor(places() - 1, four), "entry 1", "index -1", "dimension 0");
  CHECK_REFUSED((sparse_coo_tensor(places(), four, {2, -4})), "negative size");
  CHECK_REFUSED((sparse_coo_tensor(places(), four, {2})), "does not fit");
  CHECK_REFUSED((sparse_coo_tensor(places(), ones({4, 2}), {2, 4, 3})), "does not fit");
  CHECK_REFUSED(sparse_coo_tensor(places().t(), four), "[4, 2]", "a column for each value");
  CHECK_REFUSED(sparse_coo_tensor(places().to(float32), four), "float32");
  CHECK_REFUSED((sparse_coo_tensor(zeros({9, 4}, {.dtype = int64}), four)), "more than 8 dimensions");
  CHECK_REFUSED(sparse_coo_tensor(places(), Tensor()), "undefined");

  CHECK_REFUSED((sparse::mm(example(), ones({3, 2}))), "[2, 4] and [3, 2]", "inner size");
  CHECK_REFUSED((matmul(ones({3, 4}), example())), "[3, 4] and [2, 4]", "inner size");
  CHECK_REFUSED(sparse::mm(example(), four), "reshape it to a matrix");
  CHECK_REFUSED((sparse::mm(example(), ones({4, 2}, {.dtype = float64}))), "float32", "float64");
  CHECK_REFUSED((sparse::mm(to_sparse(ones({2, 4}), 1), ones({4, 2}))), "1 sparse dimensions");
  CHECK_REFUSED(to_sparse(four).t(), "only a matrix");
}

TEST_CASE("a sparse product is the dense one") {
  const SparseTensor s = example();
  const Tensor b = arange(12.0).view({3, 4}).t();
  CHECK_EQUAL(sparse::mm(s, b), matmul(s.to_dense(), b));
  CHECK_EQUAL(matmul(s, b[{Slice(), 1}]), matmul(s.to_dense(), b[{Slice(), 1}]));
  CHECK_EQUAL(matmul(b.t(), s.t()), matmul(b.t(), s.to_dense().t()));
  CHECK_EQUAL(matmul(tensor({1.0, 2.0}), s), tensor({6.0, 2.0, 10.0, 0.0}));
  CHECK_EQUAL(sparse::mm(s.to(int64), b.to(int64)), sparse::mm(s, b).to(int64));
  CHECK_EQUAL(sparse::mm(s, ones({4, 0})), zeros({2, 0}));

  const SparseTensor none = to_sparse(zeros({2, 4}, {.requires_grad = true}));
  const Tensor weight = ones({4, 3}, {.requires_grad = true});
  const Tensor y = sparse::mm(none, weight);
  CHECK_EQUAL(y, zeros({2, 3}));
  y.sum().backward();
  CHECK_EQUAL(weight.grad(), zeros({4, 3}));
}

TEST_CASE("a 16-bit sparse product adds up in float32, and autocast widens mixed factors") {
  const SparseTensor row = to_sparse(ones({1, 1000}));
  const Tensor narrow = ones({1000, 1}, {.dtype = bfloat16});
  CHECK_EQUAL(sparse::mm(row.to(bfloat16), narrow), full({1, 1}, 1000, {.dtype = bfloat16}));
  const detail::AutocastScope casting({.enabled = true, .dtype = bfloat16});
  CHECK_EQUAL(sparse::mm(row, narrow), full({1, 1}, 1000.0));
}

TEST_CASE("gradients reach a sparse tensor's values through each of its ops") {
  const TensorOptions wide{.dtype = float64, .requires_grad = true};
  const auto through = [](const std::vector<Tensor>& x) {
    const SparseTensor s = sparse_coo_tensor(places(), x[0], {2, 4});
    return matmul(s.coalesce(), x[1]) * matmul(x[1].t(), s.t()).t() + matmul(s.to_dense(), x[1]);
  };
  CHECK(autograd::gradcheck(through, {randn({4}, {float64, {}, true}), ones({4, 3}, wide)}));

  const Tensor x = tensor({0.0, 2.0, 0.0, 3.0}, wide);
  to_sparse(x).to_dense().sum().backward();
  CHECK_EQUAL(x.grad(), tensor({0.0, 1.0, 0.0, 1.0}, {.dtype = float64}));

  const SparseTensor leaf = sparse_coo_tensor(places(), ones({4}), {2, 4}, {.requires_grad = true});
  CHECK_FALSE(leaf.grad().has_value());
  sparse::mm(leaf, tensor({{1.0}, {2.0}, {3.0}, {4.0}})).sum().backward();
  CHECK_EQUAL(leaf.grad().value_or(leaf).values(), tensor({2.0, 1.0, 3.0}));
}

TEST_CASE("a large sparse product holds neither the dense matrix nor a row for each entry" *
          test::cpu_only()) {
  constexpr std::int64_t entries = 50'001;
  const Tensor values = randn({entries}).requires_grad_();
  const Tensor b = randn({300, 64}).requires_grad_();
  const Tensor g = randn({200, 64});
  const SparseTensor s = random_matrix(200, 300, values);
  const auto gradients = [&](const Tensor& y) { return autograd::grad({(y * g).sum()}, {values, b}); };
  const Tensor wanted = matmul(s.to_dense(), b);
  const std::vector<Tensor> wanted_gradients = gradients(wanted);

  allocator().reset_peak();
  const std::int64_t before = allocator().stats().live_bytes;
  const Tensor y = sparse::mm(s, b);
  const std::vector<Tensor> got = gradients(y);
  CHECK_LT(allocator().stats().peak_bytes - before, entries * 64 * 4 / 4);
  CHECK_CLOSE(y, wanted, 1e-4);
  CHECK_CLOSE(got[0], wanted_gradients[0], 1e-4);
  CHECK_CLOSE(got[1], wanted_gradients[1], 1e-4);

  const SparseTensor vast = random_matrix(1'000'000, 1'000'000, ones({10}));
  CHECK_EQ(matmul(vast, ones({1'000'000})).sum().item<float>(), 10);
}

TEST_CASE("a sparse tensor prints as in PyTorch" * test::cpu_only()) {
  CHECK_EQ(to_string(example().to(float64)),
           "tensor(indices=tensor([[1, 0, 1, 1],\n"
           "                       [2, 1, 0, 2]]),\n"
           "       values=tensor([1., 2., 3., 4.]),\n"
           "       size=(2, 4), nnz=4, dtype=torch.float64, layout=torch.sparse_coo)");
  CHECK_EQ(to_string(to_sparse(zeros({3}))),
           "tensor(indices=tensor([], size=(1, 0)),\n"
           "       values=tensor([], size=(0,)),\n"
           "       size=(3,), nnz=0, layout=torch.sparse_coo)");
}
