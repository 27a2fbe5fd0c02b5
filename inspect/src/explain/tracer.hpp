#pragma once

#include <unordered_map>
#include <unordered_set>

#include "explain/step_recorder.hpp"
#include "explain/trace.hpp"
#include "places.hpp"
#include "reel/inspect/explain.hpp"

namespace reel::inspect {

/// Watches a run, and writes its Trace.
class Tracer : public Places {
 public:
  explicit Tracer(const ExplainOptions& options) : options_(options) {}

  Trace& trace() { return trace_; }
  /// Whether a pass has begun from this tensor.
  bool has_gone_back_from(const Tensor& output) const;
  /// The line of the op whose node began last, which is the one to blame when backward throws.
  int latest_node_line() const { return latest_node_line_; }

  void named(std::string_view name, const Tensor& tensor) override;
  void op_begin(const OpEvent& event) override;
  void op_end(const OpEvent& event) override;
  void module_enter(const ModuleEvent& event) override;
  void module_leave(const ModuleEvent& event) override;
  void host_read(const Tensor& tensor, Site site) override;
  void pass_begin(const PassEvent& event) override;
  void pass_end(const PassEvent& event) override;
  void backward_begin(const BackwardEvent& event) override;
  void backward_end(const BackwardEvent& event) override;
  void gradient_delivered(const DeliveryEvent& event) override;

 private:
  struct RunningOp {
    std::shared_ptr<CallFacts> facts;  ///< null if it is not recorded
    std::uint64_t newest_node_before = 0;
    Tensor base = {};  ///< of a view that it writes to
    CallFacts::Input base_before = {};
  };
  struct WatchedMemory {
    Array held;  ///< so that its address is not used again
    std::uint64_t version = 0;
    std::optional<FirstRead> first_read = {};
  };

  Pass& pass() { return trace_.passes.back(); }
  bool is_in_latest_pass() const { return pass_depth_ == 1 && !is_foreign_piece_; }
  void watch_memory(const Tensor& leaf);
  void note_reads(std::span<const Tensor* const> inputs, bool may_be_casts);
  std::shared_ptr<CallFacts> facts_before(const OpEvent& event) const;
  void keep(const GradFn& node, std::shared_ptr<const CallFacts> facts);
  void keep_write_back(const RunningOp& write);
  void reach_leaf(const GradFn& node, const Tensor& gradient);
  void finish_node();

  ExplainOptions options_;
  Trace trace_;

  std::int64_t op_count_ = 0;
  std::vector<RunningOp> running_ops_;
  int module_ = -1;
  std::map<std::uint64_t, std::shared_ptr<const CallFacts>> calls_;  ///< by node; the oldest are forgotten
  std::unordered_map<const void*, WatchedMemory> memory_;
  std::unordered_set<const void*> labelled_leaves_;
  std::set<Output> starts_;

  // The pass that is running.
  int pass_depth_ = 0;
  const Tensor* latest_outputs_ = nullptr;
  bool is_foreign_piece_ = false;
  int shown_ops_ = 0;
  int latest_node_line_ = 0;
  bool is_seeding_ = false;
  bool is_recording_ = false;
  int node_paths_ = 0;
  StepRecorder recorder_;
  std::map<Output, int> paths_;
  std::unordered_set<std::uint64_t> shown_targets_;
};

}  // namespace reel::inspect
