#pragma once

#include <optional>
#include <span>

#include "reel/autograd/thread_modes.hpp"
#include "reel/kernels/backend.hpp"
#include "tape/autocast.hpp"
#include "tape/formula_node.hpp"

namespace reel::detail {

/// One call of an op, and the one door through which every op enters. It casts the inputs under autocast,
/// tells the observers, checks the devices, and puts the result on the tape if an input requires grad:
///
///   static constexpr Op op{"mul", "da = g * b, db = g * a"};
///   Call call(op, site, a, b);
///   Array product = ...;                    // from call[0] and call[1], with kernels
///   return call.result(product, formula_for_a, formula_for_b);
///
/// An in-place form is the same op with a destination in its Site; `result` then writes there.
///
/// An op that the autocast policy lists takes its dtypes from the call, and not from its own arguments.
class Call {
 public:
  template <std::derived_from<Tensor>... Tensors>
  Call(const Op& op, Site site, const Tensors&... inputs)
      : op_(op), site_(site), few_inputs_{&inputs...}, inputs_(few_inputs_, sizeof...(inputs)) {
    begin();
  }
  Call(const Op& op, Site site, std::span<const Tensor* const> inputs)
      : op_(op), site_(site), inputs_(inputs) {
    begin();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (owes_observers_an_end_) tell_observers_of_failure();
  }

  const char* name() const { return op_.name; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  std::span<const Tensor* const> tensors() const { return inputs_; }
  const Tensor& tensor(int input) const { return *inputs_[input]; }
  /// Throws Error for an undefined input.
  const Array& operator[](int input) const {
    if (!inputs_[input]->defined()) refuse_undefined(input);
    return inputs_[input]->array();
  }
  /// An undefined Array for an undefined input.
  const Array& optional(int input) const;
  Device device() const { return device_; }
  const kernels::Backend& backend() const { return kernels::backend(device_); }
  bool is_recorded() const { return recorded_; }
  bool is_in_place() const { return InPlace::destination(site_) != nullptr; }

  /// Uninitialised memory on the inputs' device.
  Array allocate(const Shape& shape, DType dtype, MemoryFormat format = contiguous_format) const {
    return Array::empty(shape, dtype, device_, format);
  }
  /// For a kernel that reads each element before it writes it: the memory of the in-place destination, if the
  /// result can go straight there. Otherwise null.
  const Array* direct_destination(const Shape& shape, DType dtype, bool gradient_reads_it = true) const;
  /// For the profiler, from an op that does not read all its inputs and write all its result: it reads and
  /// writes so many elements in all.
  void moves(std::int64_t elements, DType dtype) { bytes_moved_ = elements * element_size(dtype); }
  /// For observers: a number that shapes the op, under the name that the derivative's text has for it.
  void tell(const char* name, double value) {
    if (owes_observers_an_end_ && setting_count_ < most_settings) settings_[setting_count_++] = {name, value};
  }
  /// For observers, from a reduction.
  void tell_reduced(int dim) { reduced_dims_ |= 1U << dim; }
  /// Sets a by-product aside, for formulas to read as Kept<0>, Kept<1> and so on.
  void keep(Array array) { kept_.push_back(std::move(array)); }

  /// Runs other ops as part of this one: they are neither recorded nor observed.
  template <class Body>
  auto quietly(const Body& body) const {
    const Unwatched unwatched;
    return body();
  }
  /// The same for a body that computes the result.
  template <class Body>
  Array compose(const Body& body) const {
    return quietly(body).array();
  }

  /// Ends the call. Inputs beyond the last formula have no gradient.
  template <class... Formulas>
  Tensor result(Array values, const Formulas&... formulas) {
    record(values, formulas...);
    return finish(std::move(values), false);
  }
  /// The same for a result that shares the memory of input 0.
  template <class Formula>
  Tensor view(Array values, const Formula& formula) {
    record(values, formula);
    return finish(std::move(values), true);
  }
  /// The same with one formula, which returns a list of all the inputs' gradients.
  template <class Formula>
  Tensor joint_result(Array values, Formula formula) {
    if (will_record(values)) {
      attach(Ref<Node>::make<JointNode<Formula>>(op_, site_, std::move(formula)), ~std::uint64_t{0});
      ReadsOf<Formula>::list([&](Role role, int only_for) { save_for(role, only_for); });
    }
    return finish(std::move(values), false);
  }

  /// The same for several results, with a node of the op's own, which reads `saved`. Results that share the
  /// memory of input 0 are views of it.
  PoolVector<Tensor> results(PoolVector<Array> values, Ref<Node> node, std::span<const Role> saved = {});

 private:
  template <class... Formulas>
  void record([[maybe_unused]] const Array& values, const Formulas&... formulas) {
    if constexpr (sizeof...(Formulas) > 0) {
      if (!will_record(values)) return;
      int input = 0;
      std::uint64_t differentiable = 0;
      ((differentiable |= std::uint64_t{!std::is_same_v<Formulas, NoGradient>} << input++), ...);
      if (!attach(Ref<Node>::make<FormulaNode<Formulas...>>(op_, site_, formulas...), differentiable)) return;
      input = 0;
      ((ReadsOf<Formulas>::list([&](Role role, int) { save_for(role, input); }), ++input), ...);
    }
  }

  /// What stands in for the inputs under autocast.
  struct Casts : Counted {
    std::span<const Tensor* const> given;
    PoolVector<Tensor> tensors;
    PoolVector<const Tensor*> pointers;
  };

  void begin();
  void cast_inputs();
  bool will_record(const Array& values) const;
  /// Gives the node its edges. Returns false, and drops it, if no input that has a gradient needs one.
  bool attach(Ref<Node> node, std::uint64_t differentiable_inputs);
  /// Saves a value, unless it is only for the gradient of an input that needs none.
  void save_for(Role role, int input);
  Tensor finish(Array&& values, bool is_view);
  void save_output(int index, const Array& array);
  OpEvent event(std::span<const Tensor> outputs) const;
  void tell_observers(std::span<const Tensor> outputs);
  void tell_observers_of_failure() noexcept;
  [[noreturn]] void refuse_undefined(int input) const;
  void check_fits_destination(const Shape& shape, DType dtype) const;
  Tensor write_to_destination(const Array& values);

  static constexpr int most_few_inputs = 6;
  static constexpr int most_settings = 3;
  const Op& op_;
  Site site_;
  const Tensor* few_inputs_[most_few_inputs];
  std::span<const Tensor* const> inputs_;
  Device device_;
  bool recorded_ = false;
  bool saves_output_ = false;
  bool owes_observers_an_end_ = false;
  std::uint8_t setting_count_ = 0;
  std::uint32_t reduced_dims_ = 0;
  OpSetting settings_[most_settings];
  std::optional<std::int64_t> bytes_moved_;
  Ref<Casts> casts_;
  Ref<Node> node_;
  PoolVector<Array> kept_;
};

/// For an op that takes a list of tensors.
PoolVector<const Tensor*> pointers_to(std::span<const Tensor> tensors);

}  // namespace reel::detail
