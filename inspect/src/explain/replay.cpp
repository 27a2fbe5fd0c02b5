#include "explain/replay.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/generator_scope.hpp"
#include "reel/kernels/backend.hpp"

namespace reel::inspect {
namespace {

/// Ends the run. It is no std::exception, so that the function's own handlers let it by.
struct Stop {};

std::int64_t offset_of(const Tensor& leaf, std::int64_t element) {
  std::int64_t offset = leaf.storage_offset();
  for (int dim = leaf.dim() - 1; dim >= 0; --dim) {
    offset += element % leaf.size(dim) * leaf.stride(dim);
    element /= leaf.size(dim);
  }
  return offset;
}

class Replayer : public Observer {
 public:
  Replayer(const Trace& trace, const Pass& pass, const Nudge* nudge)
      : starts_afresh_(trace.is_script),
        pass_(pass),
        nudge_(nudge),
        is_autocast_around_(detail::modes.autocast.enabled) {
    // No event tells of `set_grad`.
    for (const auto& labelled : trace.leaf_labels) remember_grad(labelled.first);
    for (const Pass& traced : trace.passes) {
      for (const ReachedLeaf& reached : traced.leaves) remember_grad(reached.leaf);
    }
  }

  Replayed outcome{std::nan(""), 0};

  void op_begin(const OpEvent& event) override {
    if (event.in_place) remember(*event.inputs[0]);
    if (event.op.name == std::string_view("batch_norm")) {
      for (const Tensor* statistic : event.inputs.subspan(3)) remember(*statistic);
    }
    if (!event.in_backward) before_reading(event.inputs);
  }

  void host_read(const Tensor& tensor, Site) override { before_reading(std::array{&tensor}); }

  void pass_begin(const PassEvent& event) override {
    if (++depth_ == 1 && !event.is_resumed && ++pass_count_ == pass_.number) {
      outcome.value = value_of(event);
      throw Stop();
    }
  }
  void pass_end(const PassEvent&) override { --depth_; }

  void backward_begin(const BackwardEvent& event) override {
    const Tensor leaf = event.node.variable();
    if (leaf.defined()) remember_grad(leaf);
  }

  void optimizer(const OptimizerEvent& event) override {
    // An optimizer that outlives the run has state that cannot be put back.
    if (event.kind != OptimizerEvent::Kind::zero_grad && !starts_afresh_) throw Stop();
    for (const Tensor& parameter : event.parameters) remember_grad(parameter);
  }

  void undo() {
    for (const auto& [tensor, values] : overwritten_ | std::views::reverse) write(tensor, values);
    for (const auto& [leaf, grad] : grads_ | std::views::reverse) leaf.set_grad(grad);
  }

 private:
  void before_reading(std::span<const Tensor* const> inputs) {
    const std::optional<FirstRead> read = nudge_ ? nudge_->leaf.first_read : std::nullopt;
    if (read && read->op == op_count_ && read->input < std::ssize(inputs)) move(*inputs[read->input]);
    ++op_count_;
  }

  void remember(const Tensor& tensor) {
    if (!starts_afresh_ && tensor.defined())
      overwritten_.emplace_back(tensor.detach(), tensor.detach().clone());
  }

  void remember_grad(const Tensor& leaf) {
    if (starts_afresh_ || !leaf.requires_grad()) return;
    grads_.emplace_back(leaf, leaf.grad());
    remember(leaf.grad());
  }

  void move(const Tensor& reader) {
    if (!reader.defined() || reader.dtype() != nudge_->leaf.leaf.dtype()) return;
    const Tensor element(reader.array().as_strided({}, {}, offset_of(nudge_->leaf.leaf, nudge_->element)));
    const auto before = element.item<double>();
    remember(element);
    write(element, full({}, before + nudge_->by, {.dtype = element.dtype(), .device = element.device()}));
    outcome.moved = element.item<double>() - before;
  }

  /// The version stays, so that other graphs that saved the tensor stay valid; but autocast's cache must see
  /// the change.
  void write(const Tensor& tensor, const Tensor& values) const {
    kernels::backend(tensor.array()).copy(tensor.array(), values.array());
    if (is_autocast_around_) tensor.array().storage()->bump_version();
  }

  bool starts_afresh_;
  const Pass& pass_;
  const Nudge* nudge_;
  bool is_autocast_around_;
  std::int64_t op_count_ = 0;
  int pass_count_ = 0;
  int depth_ = 0;
  std::vector<std::pair<Tensor, Tensor>> overwritten_;
  std::vector<std::pair<Tensor, Tensor>> grads_;
};

}  // namespace

Replayed replay(const std::function<Tensor()>& function, const Trace& trace, const Pass& pass,
                const RandomState& random, const Nudge* nudge) {
  Replayer replayer(trace, pass, nudge);
  try {
    const detail::RestoreModes restore;
    detail::modes.observers = nullptr;  // a profiler or checker around `explain` sees the first run alone
    const GeneratorScope same_numbers(random);
    const ObserverScope scope(replayer);
    const Tensor result = function();
    if (!pass.is_programs_own) result.backward();
  } catch (const Stop&) {            // NOLINT(bugprone-empty-catch): the outcome says how far it came
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the nudge has left the function's domain
  }
  const detail::Unwatched unwatched;
  replayer.undo();
  return replayer.outcome;
}

}  // namespace reel::inspect
