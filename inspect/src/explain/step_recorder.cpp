#include "explain/step_recorder.hpp"

#include "explain/rules.hpp"
#include "reel/autograd/tape_access.hpp"

namespace reel::inspect {
namespace {

using detail::TapeAccess;

Tensor copy_of(const Tensor& x) { return x.defined() ? x.detach().clone() : x; }

Tensor grad_of_leaf(const GradFn& node) {
  const Tensor leaf = node.variable();
  return leaf.defined() ? copy_of(leaf.grad()) : Tensor();
}

std::string name_of(const TapeAccess::Saved& saved, const Op& op) {
  if (saved.kind == TapeAccess::Saved::input) return input_symbol(op, saved.index);
  return saved.kind == TapeAccess::Saved::output ? std::string(result_symbol(op)) : "by-product";
}

}  // namespace

void StepRecorder::backward_begin(const BackwardEvent& event) {
  if (inner_passes_ > 0) return;
  step_.node = event.node;
  for (const Tensor& gradient : event.output_grads) step_.incoming.push_back(copy_of(gradient));
  for (const TapeAccess::Saved& saved : TapeAccess::saved(event.node)) {
    if (saved.value.defined()) step_.saved.push_back({name_of(saved, event.node.op()), copy_of(saved.value)});
  }
  step_.grad_before = grad_of_leaf(event.node);
}

void StepRecorder::backward_end(const BackwardEvent& event) {
  if (inner_passes_ > 0) return;
  next_ = event.node.next_functions();
  for (std::size_t i = 0; i < next_.size(); ++i) {
    undelivered_.push_back(next_[i].first ? copy_of(event.input_grads[i]) : Tensor());
  }
  step_.grad_after = grad_of_leaf(event.node);
}

void StepRecorder::gradient_delivered(const DeliveryEvent& event) {
  if (inner_passes_ > 0) return;
  for (; input_ < next_.size(); ++input_) {
    if (!undelivered_[input_].defined() || next_[input_] != std::pair(event.node, event.result)) continue;
    step_.sent.push_back({static_cast<int>(input_), event.node, event.result, undelivered_[input_],
                          copy_of(event.gradient), copy_of(event.waiting)});
    ++input_;
    return;
  }
}

Step StepRecorder::take() {
  next_.clear();
  undelivered_.clear();
  input_ = 0;
  return std::exchange(step_, {});
}

}  // namespace reel::inspect
