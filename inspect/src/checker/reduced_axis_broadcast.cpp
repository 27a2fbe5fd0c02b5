// A reduction without keepdim that is broadcast back along another axis.

#include "checker/rule.hpp"
#include "reel/core/geometry.hpp"

namespace reel::inspect {
namespace {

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

bool is_square(const Tensor& x) {
  return x.defined() && x.dim() >= 2 && x.size(-1) == x.size(-2) && x.size(-1) > 1;
}
bool is_column_major(const Tensor& x) { return x.stride(-1) > x.stride(-2); }

bool is_diagonal(const Tensor& x) {
  return x.dim() == 2 && is_all_zero(x.triu(1)) && is_all_zero(x.tril(-1));
}

/// A result's sizes or strides, without the dimensions that `keepdim` has kept.
template <class List>
List squeezed(const List& list, const OpEvent& reduction) {
  if (list.size() < reduction.inputs[0]->dim()) return list;
  List kept;
  for (int dim = 0; dim < list.size(); ++dim) {
    if ((reduction.reduced_dims >> dim & 1U) == 0) kept.push_back(list[dim]);
  }
  return kept;
}

class ReducedAxisBroadcast final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    const Tensor& result = event.outputs[0];
    if (moves_an_axis(event)) {
      const Tensor& source = *event.inputs[0];
      notes.edit(result).reduced = {++numbers_,
                                    event.op.name,
                                    source.shape(),
                                    source.strides(),
                                    event.reduced_dims,
                                    squeezed(result.shape(), event),
                                    squeezed(result.strides(), event),
                                    square_of(source)};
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
    if (is_square(result) && !is_view(event) && !event.in_place) note_square(event);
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
    if (event.reduced_dims == 0) return false;
    const Shape& source = event.inputs[0]->shape();
    for (int dim = 0; dim < source.size(); ++dim) {
      const std::uint32_t from_here = event.reduced_dims >> dim;
      if (source[dim] > 1 && from_here != 0 && (from_here & 1U) == 0) return true;
    }
    return false;
  }

  bool meets_its_source(const OpEvent& event, const Note::Reduced& reduced) {
    if (is_one_of(event.op, {"expand"})) return event.outputs[0].shape() == reduced.source;
    return broadcasts_its_inputs(event.op) && std::ranges::any_of(event.inputs, [&](const Tensor* x) {
             return x->defined() && (is_like_the_source(event, *x, reduced) || is_reduced_alike(*x, reduced));
           });
  }

  bool is_like_the_source(const OpEvent& event, const Tensor& x, const Note::Reduced& reduced) {
    // `a / d[:, None] / d` means what it says.
    if (x.shape() != reduced.source || notes.of(x).holds_realigned == reduced.number) return false;
    const Note::Square square = square_of(x);
    const Note::Square& source = reduced.source_square;
    if (source.origin != 0 && reduced.dims == 1U << (x.dim() - 1)) {
      // So do `x.T / x.sum(1)`, `x @ z.T / z.norm(dim=1)` and `eye(n) * x.sum(1)`.
      if (square.origin == source.origin && square.is_flipped != source.is_flipped) return false;
      if (square.columns_are_rows_of == source.origin && !source.is_flipped && !square.is_flipped)
        return false;
      if (square.origin != source.origin && is_one_of(event.op, {"mul"}) && is_diagonal(x)) return false;
    }
    return !is_transposed(reduced.source, reduced.source_strides, x.strides());
  }

  /// `(tokens * mask[..., None]).sum(1) / mask.sum(1)`, with as many samples as features.
  bool is_reduced_alike(const Tensor& x, const Note::Reduced& reduced) const {
    const std::optional<Note::Reduced>& other = notes.of(x).reduced;
    return other && other->shape == x.shape() && other->dims == reduced.dims &&
           x.dim() > reduced.shape.size() && other->source.slice(0, reduced.source.size()) == reduced.source;
  }

  /// As this view reads its memory.
  Note::Square square_of(const Tensor& x) {
    if (!is_square(x)) return {};
    Note::Square& noted = notes.edit(x).square;
    if (noted.origin == 0) noted.origin = ++numbers_;
    return {noted.origin, noted.is_flipped != is_column_major(x), noted.columns_are_rows_of};
  }

  void note_square(const OpEvent& event) {
    const Tensor& result = event.outputs[0];
    Note::Square square;
    if (!keeps_the_axes(event)) {
      // `linear` multiplies by the transpose of its weight.
      const Note::Square right = square_of(*event.inputs[1]);
      if (right.is_flipped == is_one_of(event.op, {"matmul"})) square = {++numbers_, false, right.origin};
    } else {
      for (const Tensor* input : event.inputs) {
        if (!input->defined() || input->shape() != result.shape()) continue;
        const Note::Square from = square_of(*input);
        if (square.origin == 0 || square.columns_are_rows_of < from.columns_are_rows_of) square = from;
      }
    }
    square.is_flipped = square.origin != 0 && square.is_flipped != is_column_major(result);
    notes.edit(result).square = square;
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

  std::uint64_t numbers_ = 0;
};

}  // namespace

std::unique_ptr<Rule> reduced_axis_broadcast(const RuleContext& context) {
  return std::make_unique<ReducedAxisBroadcast>(context);
}

}  // namespace reel::inspect
