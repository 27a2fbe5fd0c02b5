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

/// Whether, of two tensors of that shape, one is laid out as a transpose of the other.
bool is_transposed(const Shape& shape, const Strides& a, const Strides& b) {
  const auto counts = [&](int dim) { return shape[dim] > 1 && a[dim] != 0 && b[dim] != 0; };
  for (int i = 0; i < shape.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      if (counts(i) && counts(j) && (a[i] < a[j]) != (b[i] < b[j])) return true;
    }
  }
  return false;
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
    const Tensor& result = event.outputs[0];
    if (moves_an_axis(event)) {
      const Tensor& source = *event.inputs[0];
      notes.edit(result).reduced = {++reductions_,      event.op.name,  source.shape(),  source.strides(),
                                    event.reduced_dims, result.shape(), result.strides()};
      return;
    }
    for (const Tensor* input : event.inputs) {
      const Note note = notes.of(*input);
      const bool is_as_reduced =
          note.reduced && input->shape() == note.reduced->shape && input->strides() == note.reduced->strides;
      if (is_as_reduced) {
        follow(event, *note.reduced);
      } else if ((note.reduced || note.holds_realigned != 0) && keeps_the_axes(event)) {
        notes.edit(result).holds_realigned = note.reduced ? note.reduced->number : note.holds_realigned;
      }
    }
  }

 private:
  void follow(const OpEvent& event, Note::Reduced reduced) {
    if (meets_its_source(event, reduced)) return complain(event, reduced);
    const Tensor& result = event.outputs[0];
    if (result.shape() != reduced.shape || !keeps_the_axes(event)) return;
    reduced.strides = result.strides();
    notes.edit(result).reduced = reduced;
  }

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

  bool meets_its_source(const OpEvent& event, const Note::Reduced& reduced) const {
    if (is_one_of(event.op, {"expand"})) return event.outputs[0].shape() == reduced.source;
    // `x.T / x.sum(1)` and `a / d[:, None] / d` mean what they say.
    return broadcasts_its_inputs(event.op) && std::ranges::any_of(event.inputs, [&](const Tensor* x) {
             return x->defined() && x->shape() == reduced.source &&
                    !is_transposed(reduced.source, reduced.source_strides, x->strides()) &&
                    notes.of(*x).holds_realigned != reduced.number;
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

  std::uint64_t reductions_ = 0;
};

class LossBroadcast final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    if (is_elementwise_loss(event.op)) return check_loss(event);
    const Tensor& result = event.outputs[0];
    // `v[:, None]` shows that the program knows along which axis it means `v`.
    if (is_one_of(event.op, {"unsqueeze"})) notes.edit(result).was_unsqueezed = true;
    if (is_one_of(event.op, {"log", "log1p", "logsigmoid"})) notes.edit(result).is_logarithm = true;
    if (makes_all_pairs(event)) {
      notes.edit(result).all_pairs = {event.op.name, event.inputs[0]->shape(), event.inputs[1]->shape(),
                                      reporter.of(event.site), !is_one_of(event.op, {"sub"})};
      return;
    }
    // A table of all pairs has its uses. It is taken for a loss when it is boiled down to one number.
    for (const Tensor* input : event.inputs) {
      std::optional<Note::AllPairs> pairs = notes.of(*input).all_pairs;
      if (!pairs || input->shape() != broadcast_shapes("", pairs->first, pairs->second)) continue;
      if (is_one_of(event.op, {"pow", "mul", "abs", "relu", "clamp", "clamp_min", "vector_norm"}))
        pairs->measures_error = true;
      if (is_one_of(event.op, {"mean", "sum", "vector_norm"}) && result.numel() == 1 && pairs->measures_error)
        return complain(*pairs);
      if (result.shape() == input->shape() && keeps_the_axes(event)) notes.edit(result).all_pairs = pairs;
    }
  }

 private:
  void check_loss(const OpEvent& event) {
    const Shape& prediction = event.inputs[0]->shape();
    const Shape& target = event.inputs[1]->shape();
    if (prediction.numel() > 1 && broadcast_shapes("", prediction, target).numel() > prediction.numel())
      complain({event.op.name, prediction, target, reporter.of(event.site), true});
  }

  bool makes_all_pairs(const OpEvent& event) const {
    // Of products, only a cross-entropy's `y * log(p)` is a comparison; the others are outer products.
    const auto is_logarithm = [&](const Tensor* x) { return notes.of(*x).is_logarithm; };
    const bool compares = is_one_of(event.op, {"mul"}) ? std::ranges::any_of(event.inputs, is_logarithm)
                                                       : is_one_of(event.op, {"sub", "eq", "ne"});
    if (!compares) return false;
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
