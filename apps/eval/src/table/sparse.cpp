// Sparse COO tensors.

#include "reel/autograd/sparse.hpp"

#include "binding.hpp"
#include "nested_lists.hpp"
#include "sparse_object.hpp"

namespace reel::eval {
namespace {

class SparseObject : public Object {
 public:
  explicit SparseObject(SparseTensor tensor) : tensor_(std::move(tensor)) {}

  std::string type_name() const override { return "SparseTensor"; }
  std::string repr() const override { return to_string(tensor_); }
  const SparseTensor& tensor() const { return tensor_; }

 private:
  SparseTensor tensor_;
};

Value wrapped(const std::optional<SparseTensor>& tensor) {
  return tensor ? Value(std::shared_ptr<Object>(new SparseObject(*tensor))) : Value();
}

const SparseTensor& unwrapped(const Value& value) {
  return static_cast<const SparseObject*>(value.object())->tensor();
}

const SparseTensor& self(const Arguments& a) { return unwrapped(a[0]); }

Value make_sparse(const Arguments& a) {
  TensorOptions options = a.options();
  const auto* given = a[1].as<Tensor>();
  if (given && a.named("device").is_none()) options.device = given->device();
  const Tensor values = given ? *given : to_tensor(a[1], {options.dtype, options.device});
  const Tensor indices = a[0].as<Tensor>() ? a.tensor(0).to(int64) : to_tensor(a[0], {int64, Device::cpu()});
  const Shape shape = a[2].is_none() ? sparse_coo_tensor(indices, values).shape() : a.dims(2);
  const SparseTensor made = sparse_coo_tensor(indices, values, shape, options);
  return wrapped(is_true(a.named("is_coalesced")) ? made.coalesce() : made);
}

constexpr Binding bindings[] = {
    REEL_BIND("sparse_coo_tensor(any indices, any values, ints? size=None, *, dtype? dtype=None, device? "
              "device=None, bool requires_grad=False, bool? check_invariants=None, bool? is_coalesced=None)",
              make_sparse(a)),
    REEL_BIND("method.to_sparse method.to_sparse_coo(Tensor input, int? sparse_dim=None)",
              wrapped(a[1].is_none() ? to_sparse(a.input()) : to_sparse(a.input(), a.integer(1)))),
    REEL_BIND("method.to_sparse method.to_sparse_coo(SparseTensor self)", a[0]),
    REEL_BIND("method.to_dense(SparseTensor self)", self(a).to_dense()),
    REEL_BIND("method.to_dense(Tensor input)", a[0]),
    REEL_BIND("method.coalesce(SparseTensor self)", wrapped(self(a).coalesce())),
    REEL_BIND("method.t get.T(SparseTensor self)", wrapped(self(a).t())),
    REEL_BIND("method.to(SparseTensor self, dtype dtype)", wrapped(self(a).to(a.dtype(1)))),
    REEL_BIND("method.to(SparseTensor self, device device)", wrapped(self(a).to(a.device(1)))),

    REEL_BIND("method.indices(SparseTensor self)", self(a).indices()),
    REEL_BIND("method.values(SparseTensor self)", self(a).values()),
    REEL_BIND("method._indices(SparseTensor self)", self(a).stored_indices()),
    REEL_BIND("method._values(SparseTensor self)", self(a).stored_values().detach()),
    REEL_BIND("method._nnz(SparseTensor self)", self(a).nnz()),
    REEL_BIND("method.is_coalesced(SparseTensor self)", self(a).is_coalesced()),
    REEL_BIND("method.sparse_dim(SparseTensor self)", self(a).sparse_dim()),
    REEL_BIND("method.dense_dim(SparseTensor self)", self(a).dense_dim()),
    REEL_BIND("numel method.numel(SparseTensor self)", self(a).numel()),
    REEL_BIND("method.dim get.ndim(SparseTensor self)", self(a).dim()),
    REEL_BIND("get.shape method.size(SparseTensor self)", from_dims(Sequence::Kind::size, self(a).shape())),
    REEL_BIND("method.size(SparseTensor self, int dim)", self(a).size(a.integer(1))),
    REEL_BIND("get.dtype(SparseTensor self)", self(a).dtype()),
    REEL_BIND("get.device(SparseTensor self)", self(a).device()),
    REEL_BIND("get.requires_grad(SparseTensor self)", self(a).requires_grad()),
    REEL_BIND("get.grad(SparseTensor self)", wrapped(self(a).grad())),
    REEL_BIND("get.is_sparse(SparseTensor self)", true),
    REEL_BIND("get.is_sparse(Tensor input)", false),

    REEL_BIND("sparse.mm mm spmm method.mm(SparseTensor mat1, Tensor mat2)",
              sparse::mm(self(a), a.tensor(1))),
    REEL_BIND("matmul method.matmul(SparseTensor mat1, Tensor other)", sparse_product(a[0], a[1])),
    REEL_BIND("matmul(Tensor input, SparseTensor other)", sparse_product(a[0], a[1])),
};

}  // namespace

bool is_sparse(const Value& value) { return dynamic_cast<const SparseObject*>(value.object()) != nullptr; }

Value sparse_product(const Value& a, const Value& b) {
  if (is_sparse(a) && b.as<Tensor>()) return matmul(unwrapped(a), *b.as<Tensor>());
  if (a.as<Tensor>() && is_sparse(b)) return matmul(*a.as<Tensor>(), unwrapped(b));
  return {};
}

std::span<const Binding> sparse_bindings() { return bindings; }

}  // namespace reel::eval
