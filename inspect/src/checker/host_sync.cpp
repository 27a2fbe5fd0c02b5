// A read from a GPU on every step.

#include <map>

#include "checker/rule.hpp"

namespace reel::inspect {
namespace {

class HostSync final : public Rule {
 public:
  using Rule::Rule;

  void pass_end(const PassEvent& event) override {
    if (!first_stepped_ && event.fills_leaves && !event.is_resumed) ++passes_;
  }
  void optimizer(const OptimizerEvent& event) override {
    if (event.kind != OptimizerEvent::Kind::step || event.parameters.empty()) return;
    // Where several optimizers take turns, one of them counts the steps.
    const void* stepped = &event.parameters[0].state();
    if (!first_stepped_ || ++others_steps_ > most_optimizers) first_stepped_ = stepped;
    if (stepped != first_stepped_) return;
    others_steps_ = 0;
    ++steps_;
  }

  void host_read(const Tensor& tensor, Site site) override {
    if (!tensor.device().is_cpu()) note_read(tensor.device(), site);
  }
  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || !is_one_of(event.op, {"to", "copy_"})) return;
    const Device source = event.inputs.back()->device();
    if (!source.is_cpu() && event.outputs[0].device().is_cpu()) note_read(source, event.site);
  }

 private:
  static constexpr int least_steps = 3;
  static constexpr int most_optimizers = 8;

  struct Streak {
    std::int64_t last_step = -1;
    int length = 0;
  };

  void note_read(Device device, Site site) {
    const Place place = reporter.of(site);
    const std::int64_t step = first_stepped_ ? steps_ : passes_;
    // An interpreted program has no loops, so each of its steps has lines of its own.
    Streak& streak = streaks_[{place.file, reporter.is_script() ? 0 : place.line}];
    if (streak.last_step == step) return;
    streak = {step, streak.last_step == step - 1 ? streak.length + 1 : 1};
    if (streak.length < least_steps) return;
    report(place,
           text("a value is read from {} on every step, and each read waits until the device has "
                "finished all its work",
                device),
           "add the values up on the device, with detach(), and read the total every hundred steps or at the "
           "end of the epoch");
  }

  const void* first_stepped_ = nullptr;
  int others_steps_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t passes_ = 0;  ///< stand for steps, where there is no optimizer
  std::map<std::pair<std::string_view, int>, Streak> streaks_;
};

}  // namespace

std::unique_ptr<Rule> host_sync(const RuleContext& context) { return std::make_unique<HostSync>(context); }

}  // namespace reel::inspect
