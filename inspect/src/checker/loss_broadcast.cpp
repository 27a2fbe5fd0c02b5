// A column of predictions that is compared with a vector of targets.

#include "checker/rule.hpp"
#include "reel/core/geometry.hpp"

namespace reel::inspect {
namespace {

class LossBroadcast final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    if (is_elementwise_loss(event.op)) return check_loss(event);
    const Tensor& result = event.outputs[0];
    // `v[:, None]` shows that the program knows along which axis it means `v`.
    if (is_one_of(event.op, {"unsqueeze"})) notes.edit(result).unsqueezed_to = result.shape();
    if (is_one_of(event.op, {"log", "log1p", "logsigmoid"})) notes.edit(result).is_logarithm = true;
    if (makes_all_pairs(event)) {
      notes.edit(result).all_pairs = {event.op.name,
                                      event.inputs[0]->shape(),
                                      event.inputs[1]->shape(),
                                      reporter.of(event.site),
                                      is_one_of(event.op, {"eq", "ne"}) || is_cross_entropy(event),
                                      has_prediction(event)};
      return;
    }
    // A table of all pairs has its uses. It is taken for a loss when it is boiled down to one number.
    for (const Tensor* input : event.inputs) {
      std::optional<Note::AllPairs> pairs = notes.of(*input).all_pairs;
      if (!pairs) continue;
      const bool sums = is_one_of(event.op, {"mean", "sum", "vector_norm"});
      if (is_one_of(event.op,
                    {"pow", "abs", "relu", "softplus", "logsigmoid", "clamp", "clamp_min", "vector_norm"}) ||
          (is_one_of(event.op, {"mul"}) && shares_storage(*event.inputs[0], *event.inputs[1])) ||
          (is_one_of(event.op, {"mean"}) && pairs->has_prediction))
        pairs->measures_error = true;
      if (sums && result.numel() == 1 && pairs->measures_error) return complain(*pairs);
      if (sums || (result.numel() == input->numel() && keeps_the_axes(event)))
        notes.edit(result).all_pairs = pairs;
    }
  }

 private:
  void check_loss(const OpEvent& event) {
    const Shape& prediction = event.inputs[0]->shape();
    const Shape& target = event.inputs[1]->shape();
    if (prediction.numel() > 1 && broadcast_shapes("", prediction, target).numel() > prediction.numel())
      complain({event.op.name, prediction, target, reporter.of(event.site), true});
  }

  static bool has_prediction(const OpEvent& event) {
    const Tensor& a = *event.inputs[0];
    const Tensor& b = *event.inputs[1];
    return a.requires_grad() != b.requires_grad() && !(a.requires_grad() ? a : b).is_leaf();
  }

  /// `y * log(p)`
  bool is_cross_entropy(const OpEvent& event) const {
    return is_one_of(event.op, {"mul"}) &&
           std::ranges::any_of(event.inputs, [&](const Tensor* x) { return notes.of(*x).is_logarithm; });
  }

  bool makes_all_pairs(const OpEvent& event) const {
    if (event.in_place || !is_one_of(event.op, {"sub", "mul", "eq", "ne"})) return false;
    const Tensor* column = event.inputs[0];
    const Tensor* vector = event.inputs[1];
    if (column->dim() < vector->dim()) std::swap(column, vector);
    if (column->dim() != vector->dim() + 1 || vector->numel() < 2) return false;
    // Images have their one channel after the batch.
    Shape upright = vector->shape();
    upright.insert(column->dim() == 4 && column->size(1) == 1 && column->size(0) > 1 ? 1 : upright.size(), 1);
    if (column->shape() != upright || notes.of(*column).unsqueezed_to == upright ||
        shares_storage(*column, *vector))
      return false;
    // Other products are outer products.
    return !is_one_of(event.op, {"mul"}) || is_cross_entropy(event) || has_prediction(event);
  }

  void complain(const Note::AllPairs& pairs) {
    report(pairs.place,
           text("{} broadcasts {} against {} to {}, so each prediction is compared with other samples' "
                "targets too",
                pairs.op, pairs.first, pairs.second, broadcast_shapes("", pairs.first, pairs.second)),
           "give the prediction and the target one shape, with squeeze(-1) on the one or unsqueeze(-1) on "
           "the other");
  }
};

}  // namespace

std::unique_ptr<Rule> loss_broadcast(const RuleContext& context) {
  return std::make_unique<LossBroadcast>(context);
}

}  // namespace reel::inspect
