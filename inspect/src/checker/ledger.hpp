#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "places.hpp"

namespace reel::inspect {

/// Knows what each leaf's `grad` holds: whether it is scaled, and whether a step has used it.
class Ledger : public Observer {
 public:
  /// What has happened to a gradient since it was last cleared.
  struct Gradient {
    bool has_been_used = false;
    bool includes_used = false;  ///< backward has added to it after a step had used it
    Tensor used_by_optimizer;    ///< the gradient itself, until a backward comes
    bool is_scaled = false;      ///< by a GradScaler, and not yet unscaled
    bool is_from_unscaled_fp16 = false;
  };

  struct Leaf {
    const Tensor& tensor() const { return *hold; }

    std::shared_ptr<const Tensor> hold;
    std::uint64_t order = 0;  ///< in which the leaves were met

    Gradient gradient = {};
    bool was_reached = false;        ///< by any backward
    bool was_cleared = false;        ///< by zero_grad, since the latest backward that reached it
    std::uint64_t grad_version = 0;  ///< as that backward left it

    // A step that is written by hand reads the gradient and changes the leaf.
    std::optional<Place> read_at = {};
    const void* memory = nullptr;
    std::uint64_t version = 0;
  };

  struct Step {
    Place place;
    std::vector<const Leaf*> leaves;  ///< as they were before it
    bool by_hand = false;
  };

  Ledger(const Places& places, std::function<void(const Step&)> on_step)
      : places_(places), on_step_(std::move(on_step)) {}

  /// Null for a tensor that no backward and no optimizer has met.
  const Leaf* find(const Tensor& tensor) const;
  /// The leaf whose `grad` shares the tensor's memory, until an optimizer has used that; else null.
  const Leaf* owner_of(const Tensor& gradient) const { return find_owner(gradient); }
  /// Whether the running pass carries a GradScaler's scale.
  bool pass_has_scaler() const { return pass_.has_scaler; }
  /// Of the latest pass that had a GradScaler's.
  double loss_scale() const { return loss_scale_; }
  /// Tells of the steps by hand that have been taken since the latest pass.
  void settle();

  void op_begin(const OpEvent& event) override;
  void host_read(const Tensor& tensor, Site site) override { note_read(tensor, site); }
  void pass_begin(const PassEvent& event) override;
  void pass_end(const PassEvent& event) override;
  void backward_begin(const BackwardEvent& event) override;
  void backward_end(const BackwardEvent& event) override;
  void optimizer(const OptimizerEvent& event) override;
  void loss_scaled(const Tensor& scaled, Site site) override;

 private:
  /// By a GradScaler, or by the program.
  bool pass_is_scaled() const { return pass_.has_scaler || pass_.is_scaled_by_hand; }
  void note_read(const Tensor& tensor, Site site);
  Leaf* find_owner(const Tensor& gradient) const;
  Leaf& entry(const Tensor& tensor);
  void accumulate(Leaf& leaf);
  void step(const OptimizerEvent& event);

  const Places& places_;
  std::function<void(const Step&)> on_step_;
  std::unordered_map<const void*, Leaf> leaves_;
  std::unordered_map<const Storage*, Leaf*> by_gradient_;
  std::uint64_t leaves_met_ = 0;

  std::set<std::uint64_t> scaling_nodes_;
  double loss_scale_ = 1;
  bool next_seed_is_scaled_ = false;
  bool has_seen_fp16_autocast_ = false;
  int open_passes_ = 0;  ///< a checkpoint runs one inside another
  struct Pass {
    bool has_scaler = false;
    bool is_scaled_by_hand = false;
    bool has_left_the_loss = false;  ///< it has run a node that does not just multiply the whole loss
    bool has_fp16 = false;
    std::vector<Leaf*> reached;
    const Tensor* outputs = nullptr;  ///< by which it is known, if it is resumed
  } pass_;
  std::deque<Pass> ended_passes_;
};

}  // namespace reel::inspect
