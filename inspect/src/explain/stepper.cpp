#include "reel/inspect/stepper.hpp"

#include "explain/cards.hpp"
#include "explain/step_recorder.hpp"
#include "reel/autograd/tape_access.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

Tensor run_unfused(const std::function<Tensor()>& forward) {
  Observer forbids_fusion;
  const ObserverScope scope(forbids_fusion);
  return forward();
}

}  // namespace

struct Stepper::State : detail::BackwardPass {
  using BackwardPass::BackwardPass;
};

Stepper::Stepper(const Tensor& output, const Tensor& gradient, const BackwardOptions& options, Site site)
    : state_(std::make_unique<State>(output, gradient, options, site)) {}

Stepper::Stepper(const std::function<Tensor()>& forward, Site site)
    : Stepper(run_unfused(forward), {}, {}, site) {}

Stepper::Stepper(Stepper&&) noexcept = default;
Stepper& Stepper::operator=(Stepper&&) noexcept = default;
Stepper::~Stepper() = default;

GradFn Stepper::next() const { return state_ ? state_->next() : nullptr; }

Step Stepper::step() {
  if (done()) fail("Stepper: every node has run; ask done() before step()");
  // A node that throws ends the pass, as it ends `backward`.
  std::unique_ptr<State> running = std::move(state_);
  StepRecorder recorder;
  {
    const ObserverScope scope(recorder);
    running->step();
  }
  if (running->next()) state_ = std::move(running);
  return recorder.take();
}

void Stepper::finish() {
  const std::unique_ptr<State> running = std::move(state_);
  while (running && running->next()) running->step();
}

std::string to_string(const Step& step) {
  const detail::Unwatched unwatched;
  const NodeFacts facts = facts_of(step);
  const Case symbols = symbolic_case(facts);
  return text_of(facts.is_leaf ? leaf_card(facts, "x", {}) : backward_card(facts, symbols, {}), "");
}

}  // namespace reel::inspect
