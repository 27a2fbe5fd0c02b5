#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reel/autograd/accessor.hpp"
#include "reel/autograd/grad_fn.hpp"
#include "reel/autograd/ops/arithmetic.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/autograd/ops/choices.hpp"
#include "reel/autograd/ops/comparisons.hpp"
#include "reel/autograd/ops/copies.hpp"
#include "reel/autograd/ops/indexing.hpp"
#include "reel/autograd/ops/maths.hpp"
#include "reel/autograd/ops/products.hpp"
#include "reel/autograd/ops/ranking.hpp"
#include "reel/autograd/ops/reductions.hpp"
#include "reel/autograd/ops/statistics.hpp"
#include "reel/autograd/ops/views.hpp"
#include "reel/core/array.hpp"
#include "reel/core/scalar.hpp"

namespace reel {

class Index;
class IndexedTensor;
namespace detail {
struct TensorState;
}

/// The options of backward.
struct BackwardOptions {
  /// Keeps the saved values, for another pass. Follows `create_graph` when left out.
  std::optional<bool> retain_graph = {};
  /// Records the pass itself, so that the gradients can be differentiated.
  bool create_graph = false;
};

/// An Array that can take part in the tape. A Tensor is a handle, like a name in Python: copies of it are
/// the same tensor, and `const` does not protect the elements.
///
/// The ops are declared by topic in ops/, each as a free function and as a method of one of these bases.
class Tensor : public detail::ArithmeticMethods<Tensor>,
               public detail::ArrangingMethods<Tensor>,
               public detail::ChoiceMethods<Tensor>,
               public detail::ComparisonMethods<Tensor>,
               public detail::CopyMethods<Tensor>,
               public detail::IndexingMethods<Tensor>,
               public detail::MathsMethods<Tensor>,
               public detail::ProductMethods<Tensor>,
               public detail::RankingMethods<Tensor>,
               public detail::ReductionMethods<Tensor>,
               public detail::StatisticsMethods<Tensor>,
               public detail::ViewMethods<Tensor> {
 public:
  /// An undefined tensor: PyTorch's None.
  Tensor() = default;
  /// A leaf that shares the array's memory.
  explicit Tensor(Array array);
  explicit Tensor(Ref<detail::TensorState> state) : state_(std::move(state)) {}
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  // Only a named tensor can be rebound: `x.grad() = g` would silently do nothing.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;

  /// False for None.
  bool defined() const { return static_cast<bool>(state_); }
  /// Python's `is`.
  bool is_same(const Tensor& other) const { return state_ == other.state_; }

  // What it holds. These throw Error for an undefined tensor.
  const Array& array() const;
  const Shape& shape() const { return array().shape(); }
  const Strides& strides() const { return array().strides(); }
  std::int64_t size(std::int64_t dim) const;
  std::int64_t stride(std::int64_t dim) const;
  std::int64_t storage_offset() const { return array().offset(); }
  int dim() const { return array().rank(); }
  std::int64_t numel() const { return array().numel(); }
  DType dtype() const { return array().dtype(); }
  Device device() const { return array().device(); }
  bool is_floating_point() const { return reel::is_floating_point(dtype()); }
  bool is_contiguous(MemoryFormat format = contiguous_format) const { return array().is_contiguous(format); }
  std::int64_t element_size() const { return reel::element_size(dtype()); }
  std::int64_t nbytes() const { return numel() * element_size(); }

  // Reading it.
  /// The value of a tensor of one element.
  Scalar item(Site site = {}) const;
  /// The same as a T. Throws Error if that is an integer type too narrow for it.
  template <Number T>
  T item(Site site = {}) const {
    if constexpr (has_dtype<T> && std::is_integral_v<T>)
      return item_within(dtype_of<T>(), site).template to<T>();
    return item(site).to<T>();
  }
  /// A copy of the elements in row-major order, converted to T.
  template <Number T>
  std::vector<T> to_vector(Site site = {}) const {
    const Array values = read_as(dtype_of<T>(), site);
    return std::vector<T>(values.data<T>(), values.data<T>() + values.numel());
  }
  /// The address of the first element; mind the strides. T must be the dtype's own type. The tape does not
  /// see writes through it.
  template <Number T>
  T* data_ptr() const {
    return static_cast<T*>(data_of(dtype_of<T>()));
  }
  void* data_ptr() const;
  /// The memory of a contiguous CPU tensor, for as long as the tensor lives.
  template <Number T>
  std::span<T> span(Site site = {}) const& {
    return {static_cast<T*>(host_data("span", dtype_of<T>(), std::nullopt, site)),
            static_cast<std::size_t>(numel())};
  }
  template <Number T>
  std::span<T> span(Site site = {}) const&& = delete;  // it would outlive a temporary; name the tensor
  /// The same with any strides: `x.accessor<float, 2>()[i][j]`.
  template <Number T, int rank>
  Accessor<T, rank> accessor(Site site = {}) const {
    return {array(), static_cast<T*>(host_data("accessor", dtype_of<T>(), rank, site))};
  }

  /// `x[2]`, and `x[{Slice(), 0}]` for Python's `x[:, 0]`; see subscript.hpp.
  IndexedTensor operator[](const Index& index) const;
  IndexedTensor operator[](std::initializer_list<Index> indices) const;

  // The tape.
  bool requires_grad() const;
  /// Only a leaf can be changed, and only a floating-point tensor can require grad.
  Tensor requires_grad_(bool required = true) const;
  /// True unless a recorded op made it.
  bool is_leaf() const { return !grad_fn(); }
  /// The node that made it; null for a leaf.
  GradFn grad_fn() const;
  /// The sum of what backward has brought to this leaf; undefined at first.
  Tensor grad() const;
  /// `x.set_grad({})` is `x.grad = None`.
  void set_grad(const Tensor& grad) const;
  /// Has backward fill `grad` for this tensor too, though it is no leaf.
  void retain_grad() const;
  /// Has backward call `hook` with this tensor's gradient. If it returns a tensor, that goes on in the
  /// gradient's place. A hook that holds its own tensor keeps it alive for good.
  HookHandle register_hook(std::function<Tensor(const Tensor&)> hook) const;
  template <class Hook>
    requires std::is_void_v<std::invoke_result_t<Hook&, const Tensor&>>
  HookHandle register_hook(Hook hook) const {
    return register_hook(
        [hook = std::move(hook)](const Tensor& grad) mutable { return hook(grad), Tensor(); });
  }
  /// The same memory, off the tape.
  Tensor detach() const;
  /// `x.data = other`: this leaf takes other's memory, shape, dtype and device, and stays the same tensor.
  void set_data(const Tensor& other) const;

  /// Adds this tensor's gradient with respect to each leaf to that leaf's `grad`. It must have one element.
  void backward(const BackwardOptions& options = {}, Site site = {}) const;
  /// The same for `(*this * gradient).sum()`.
  void backward(const Tensor& gradient, const BackwardOptions& options = {}, Site site = {}) const;

  /// For reel's own layers.
  detail::TensorState& state() const;

 private:
  Scalar item_within(DType range, Site site) const;
  Array read_as(DType dtype, Site site) const;
  void* data_of(DType wanted) const;
  void* host_data(const char* op, DType wanted, std::optional<int> rank, Site site) const;

  Ref<detail::TensorState> state_;
};

/// What `max` along a dimension, `sort` and `topk` give: `auto [values, indices] = x.max(1);`
struct ValuesAndIndices {
  Tensor values;
  Tensor indices;
};

/// The tensor as PyTorch prints it; "None" when it is undefined.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace reel

#include "reel/autograd/operators.hpp"
