// Rules for shapes that broadcast, and should not have.

#include "checker/rule.hpp"
#include "reel/core/geometry.hpp"

namespace reel::inspect {
namespace {

bool is_elementwise_loss(const Op& op) {
  return is_one_of(op, {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "kl_div"});
}

bool broadcasts_its_inputs(const Op& op) {
  return is_elementwise_loss(op) || is_one_of(op, {"add",
                                                   "sub",
                                                   "mul",
                                                   "div",
                                                   "pow",
                                                   "floor_divide",
                                                   "trunc_divide",
                                                   "fmod",
                                                   "remainder",
                                                   "atan2",
                                                   "maximum",
                                                   "minimum",
                                                   "clamp_by_tensors",
                                                   "lerp",
                                                   "addcmul",
                                                   "addcdiv",
                                                   "where",
                                                   "masked_fill",
                                                   "copy_",
                                                   "eq",
                                                   "ne",
                                                   "lt",
                                                   "le",
                                                   "gt",
                                                   "ge",
                                                   "isclose",
                                                   "logical_and",
                                                   "logical_or",
                                                   "logical_xor",
                                                   "bitwise_and",
                                                   "bitwise_or",
                                                   "bitwise_xor"});
}

/// Whether each element of the result still stands for the same element of an input of its shape.
bool keeps_the_axes(const OpEvent& event) {
  return !is_view(event) && !is_one_of(event.op, {"matmul", "linear"});
}

/// `v.unsqueeze(1)` and `v[:, None]` show that the program knows along which axis it means `v`.
void note_unsqueezing(const OpEvent& event, Notes& notes) {
  if (is_one_of(event.op, {"unsqueeze"})) notes.edit(event.outputs[0]).was_unsqueezed = true;
}

std::string dims_text(std::uint32_t dims) {
  std::string list;
  for (int dim = 0; dims >> dim != 0; ++dim) {
    if ((dims >> dim & 1U) != 0) list += text("{}{}", list.empty() ? "" : " and ", dim);
  }
  return (list.size() > 1 ? "dimensions " : "dimension ") + list;
}

class ReducedAxisBroadcast final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    note_unsqueezing(event, notes);
    const Tensor& result = event.outputs[0];
    if (moves_an_axis(event)) {
      notes.edit(result).reduced = {event.op.name, event.inputs[0]->shape(), event.reduced_dims,
                                    result.shape(), result.strides()};
      return;
    }
    for (const Tensor* input : event.inputs) {
      const Note& note = notes.of(*input);
      if (!note.reduced || input->shape() != note.reduced->shape || input->strides() != note.reduced->strides)
        continue;
      Note::Reduced reduced = *note.reduced;
      if (!note.was_unsqueezed && meets(event, reduced.source)) return complain(event, reduced);
      if (result.shape() != reduced.shape || !keeps_the_axes(event)) continue;
      reduced.strides = result.strides();
      notes.edit(result).reduced = reduced;
    }
  }

 private:
  /// Broadcasting lines shapes up from the right, so a kept dimension moves if one behind it was dropped.
  static bool moves_an_axis(const OpEvent& event) {
    if (event.reduced_dims == 0 || event.outputs[0].dim() == event.inputs[0]->dim()) return false;
    const Shape& source = event.inputs[0]->shape();
    for (int dim = 0; dim < source.size(); ++dim) {
      const std::uint32_t from_here = event.reduced_dims >> dim;
      if (source[dim] > 1 && from_here != 0 && (from_here & 1U) == 0) return true;
    }
    return false;
  }

  static bool meets(const OpEvent& event, const Shape& source) {
    if (is_one_of(event.op, {"expand"})) return event.outputs[0].shape() == source;
    return broadcasts_its_inputs(event.op) && std::ranges::any_of(event.inputs, [&](const Tensor* x) {
             return x->defined() && x->shape() == source;
           });
  }

  void complain(const OpEvent& event, const Note::Reduced& reduced) {
    report(reporter.of(event.site),
           text("{} over {} of {} left {}, and {} lines that up with the last {} of {}, which only happen{} "
                "to fit",
                reduced.op, dims_text(reduced.dims), reduced.source, reduced.shape, event.op.name,
                reduced.shape.size() == 1 ? "dimension" : "dimensions", reduced.source,
                reduced.shape.size() == 1 ? "s" : ""),
           text("pass {} to {}, so that each result stays beside the values that it came from",
                reporter.spelled("keepdim", "keepdim=True"), reduced.op));
  }
};

class LossBroadcast final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    note_unsqueezing(event, notes);
    if (is_elementwise_loss(event.op)) return check_loss(event);
    const Tensor& result = event.outputs[0];
    if (makes_all_pairs(event)) {
      notes.edit(result).all_pairs = {event.op.name, event.inputs[0]->shape(), event.inputs[1]->shape(),
                                      reporter.of(event.site)};
      return;
    }
    // A table of all pairs has its uses. It is taken for a loss when it is boiled down to one number.
    for (const Tensor* input : event.inputs) {
      const std::optional<Note::AllPairs> pairs = notes.of(*input).all_pairs;
      if (!pairs || input->shape() != broadcast_shapes("", pairs->first, pairs->second)) continue;
      if (is_one_of(event.op, {"mean", "sum", "vector_norm"}) && result.numel() == 1) return complain(*pairs);
      if (result.shape() == input->shape() && keeps_the_axes(event)) notes.edit(result).all_pairs = pairs;
    }
  }

 private:
  void check_loss(const OpEvent& event) {
    const Shape& prediction = event.inputs[0]->shape();
    const Shape& target = event.inputs[1]->shape();
    if (prediction.numel() > 1 && broadcast_shapes("", prediction, target).numel() > prediction.numel())
      complain({event.op.name, prediction, target, reporter.of(event.site)});
  }

  bool makes_all_pairs(const OpEvent& event) const {
    if (!is_one_of(event.op, {"sub", "mul", "eq", "ne"})) return false;
    const Tensor* column = event.inputs[0];
    const Tensor* vector = event.inputs[1];
    if (column->dim() < vector->dim()) std::swap(column, vector);
    Shape upright = vector->shape();
    if (column->dim() != vector->dim() + 1 || vector->numel() < 2) return false;
    upright.push_back(1);
    return column->shape() == upright && !notes.of(*column).was_unsqueezed &&
           !shares_storage(*column, *vector);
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

std::unique_ptr<Rule> reduced_axis_broadcast(const RuleContext& context) {
  return std::make_unique<ReducedAxisBroadcast>(context);
}
std::unique_ptr<Rule> loss_broadcast(const RuleContext& context) {
  return std::make_unique<LossBroadcast>(context);
}

}  // namespace reel::inspect
