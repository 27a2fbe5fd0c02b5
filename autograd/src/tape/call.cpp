#include "tape/call.hpp"

#include <algorithm>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/timing.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"
#include "tape/views_and_writes.hpp"

namespace reel::detail {
namespace {

/// bool < integers < floats
int kind_of(DType dtype) { return (dtype != bool_ ? 1 : 0) + (is_floating_point(dtype) ? 1 : 0); }

[[noreturn]] void refuse_devices(const char* op, Device a, Device b) {
  fail("{}: the inputs are on two devices, {} and {}; move one with to(device)", op, a, b);
}

}  // namespace

void Call::begin() {
  if (modes.autocast.enabled) cast_inputs();
  bool has_device = false;
  for (const Tensor* input : inputs_) {
    if (!input->defined()) continue;
    TensorState& state = input->state();
    // Only a view's edge can be stale, and the others are spared the call.
    if (modes.grad_enabled && (state.base ? edge_of(state) : state.edge)) recorded_ = true;
    const Device device = state.array.device();
    if (device.is_cpu() && state.array.rank() == 0) continue;  // a number can go anywhere
    if (has_device && device != device_) refuse_devices(name(), device_, device);
    device_ = device;
    has_device = true;
  }
  if (const Tensor* destination = InPlace::destination(site_)) {
    if (destination->device() != device_) refuse_devices(name(), destination->device(), device_);
    check_writable(name(), destination->state(), recorded_);
  }
  if (is_observed()) {
    notify(&Observer::op_begin, event({}));
    owes_observers_an_end_ = true;
  }
}

void Call::cast_inputs() {
  if (op_.autocast == AutocastClass::follow_input || InPlace::destination(site_)) return;
  casts_ = Ref<Casts>::make();
  casts_->given = inputs_;
  casts_->tensors = autocast_inputs(op_.autocast, site_, inputs_);
  casts_->pointers = pointers_to(casts_->tensors);
  inputs_ = casts_->pointers;
}

void Call::tell_observers_of_failure() noexcept {
  try {
    tell_observers({});
  } catch (...) {  // NOLINT(bugprone-empty-catch): the op's own exception is already on its way
  }
}

void Call::refuse_undefined(int input) const {
  fail("{}: input {} is undefined (None), as a gradient is before backward; test it with defined()", name(),
       input);
}

const Array& Call::optional(int input) const {
  static const Array absent;
  return inputs_[input]->defined() ? inputs_[input]->array() : absent;
}

bool Call::will_record(const Array& values) const { return recorded_ && is_floating_point(values.dtype()); }

bool Call::attach(Ref<Node> node, std::uint64_t differentiable_inputs) {
  node->next.assign(inputs_.size());
  bool has_edge = false;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const bool differentiable = i >= 64 || ((differentiable_inputs >> i) & 1U) != 0;
    if (differentiable && inputs_[i]->defined()) node->next[i] = inputs_[i]->state().edge;
    has_edge = has_edge || node->next[i];
  }
  if (has_edge) node_ = std::move(node);
  return has_edge;
}

void Call::save_for(Role role, int input) {
  if (input >= 0 && !node_->next[input]) return;
  if (role.kind == Role::output) {
    saves_output_ = true;
    return;
  }
  if (std::ranges::find(node_->saved, role, &SavedValue::role) != node_->saved.end()) return;
  const bool is_input = role.kind == Role::input;
  const Array& array = is_input ? optional(role.index) : kept_[role.index];
  if (!array.defined()) return;
  if (node_->saved.empty()) node_->saved.reserve(1);  // quicker than growing from nothing
  SavedValue& saved =
      node_->saved.emplace_back(array, role, is_input && tensor(role.index).state().is_number);
  // An in-place op is about to overwrite the very value that its gradient reads.
  if (is_input && inputs_[role.index] == InPlace::destination(site_) && role.index == 0)
    saved.array = kernels::copy_of(array, array.dtype());
  // The 16 bits that a float32 copy was made from hold the same values.
  saved.widens =
      is_input && casts_ && array.dtype() == float32 && casts_->given[role.index]->dtype() != float32;
  if (saved.widens) saved.array = casts_->given[role.index]->array();
  saved.version = saved.array.storage()->version();
}

Tensor Call::finish(Array&& values, bool is_view) {
  const bool in_place = is_in_place();
  if (in_place && recorded_ && !node_ && tensor(0).state().edge) {
    // An op with no derivative has overwritten a value that had one.
    const auto none_left = [](const Tensor& g) { return zeros_like(g); };
    attach(Ref<Node>::make<FormulaNode<decltype(none_left)>>(op_, site_, none_left), 1);
  }
  Tensor result = in_place ? write_to_destination(values) : Tensor(std::move(values));
  TensorState& state = result.state();
  if (is_view) link_view(state, tensor(0));
  if (node_) {
    node_->set_result(state.array);
    if (saves_output_) save_output(0, state.array);
    if (in_place) {
      record_write(state, {std::move(node_)});
    } else {
      state.edge = {std::move(node_)};
    }
  }
  if (owes_observers_an_end_) tell_observers({&result, 1});
  return result;
}

PoolVector<Tensor> Call::results(PoolVector<Array> values, Ref<Node> node, std::span<const Role> saved) {
  if (recorded_) attach(std::move(node), ~std::uint64_t{0});
  if (node_) node_->results.assign(values.size());
  PoolVector<Tensor> outputs;
  outputs.reserve(values.size());
  for (Array& array : values) {
    const auto index = static_cast<int>(outputs.size());
    TensorState& state = outputs.emplace_back(std::move(array)).state();
    if (optional(0).storage() == state.array.storage()) link_view(state, tensor(0));
    if (!node_) continue;
    node_->results[index] = Form(state.array);
    if (is_floating_point(state.array.dtype())) state.edge = {node_, index};
  }
  for (const Role role : node_ ? saved : std::span<const Role>()) {
    role.kind == Role::output ? save_output(role.index, outputs[role.index].array()) : save_for(role, -1);
  }
  tell_observers(outputs);
  return outputs;
}

void Call::save_output(int index, const Array& array) {
  node_->saved.emplace_back(array, Role{Role::output, index}, false);
}

OpEvent Call::event(std::span<const Tensor> outputs) const {
  return {.op = op_,
          .site = InPlace::without_destination(site_),
          .inputs = inputs_,
          .outputs = outputs,
          .settings = {settings_, setting_count_},
          .reduced_dims = reduced_dims_,
          .in_place = is_in_place(),
          .grad_enabled = modes.grad_enabled,
          .in_backward = modes.in_backward,
          .autocast = modes.autocast.enabled ? std::optional(modes.autocast.dtype) : std::nullopt};
}

void Call::tell_observers(std::span<const Tensor> outputs) {
  if (!std::exchange(owes_observers_an_end_, false)) return;
  bytes_stated_by_op = bytes_moved_;
  notify(&Observer::op_end, event(outputs));
}

void Call::check_fits_destination(const Shape& shape, DType dtype) const {
  const Array& out = InPlace::destination(site_)->array();
  if (shape != out.shape()) {
    fail("{}: the result {} cannot be written in place to {}; use the op that makes a new tensor", name(),
         shape, out.shape());
  }
  if (kind_of(dtype) > kind_of(out.dtype())) {
    fail("{}: the {} result cannot be written in place to {}; use the op that makes a new tensor", name(),
         dtype, out.dtype());
  }
}

const Array* Call::direct_destination(const Shape& shape, DType dtype, bool gradient_reads_it) const {
  const Tensor* destination = InPlace::destination(site_);
  if (!destination) return nullptr;
  check_fits_destination(shape, dtype);
  const Array& out = destination->array();
  bool is_safe = !(recorded_ && gradient_reads_it);
  for (int i = 0; i < input_count(); ++i) {
    const Array& input = (*this)[i];
    if (!may_overwrite(out, input)) continue;
    // Strided windows may interleave without meeting, so only dense ones are sure to be a mistake.
    if (out.is_dense() && input.is_dense()) {
      fail(
          "{}: an input overlaps the tensor that is written in place, and would change as it is read; clone "
          "it first",
          name());
    }
    is_safe = false;
  }
  return is_safe ? &out : nullptr;
}

Tensor Call::write_to_destination(const Array& values) {
  const Tensor& destination = *InPlace::destination(site_);
  const Array& out = destination.array();
  if (values.storage() != out.storage()) {
    check_fits_destination(values.shape(), values.dtype());
    kernels::backend(out).copy(out, values);
  }
  out.storage()->bump_version();
  return destination;
}

PoolVector<const Tensor*> pointers_to(std::span<const Tensor> tensors) {
  PoolVector<const Tensor*> pointers;
  pointers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

}  // namespace reel::detail
