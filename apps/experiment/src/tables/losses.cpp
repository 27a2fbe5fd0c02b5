#include "reel/autograd/ops/functional/losses.hpp"
#include "built_in.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

// The rows of ignored labels never reach a loss, and logarithmic targets have become plain ones, so
// `ignore_index` and `log_target` are read with the data.

namespace reel::experiment {
namespace {

Reduction reduction_of(const Section& options) {
  const std::string& name = options["reduction"].string();
  return name == "sum" ? Reduction::sum : name == "mean" ? Reduction::mean : Reduction::batchmean;
}

bool is_balanced(const Section& options) { return options["weight"].kind() == Json::Kind::string; }

/// One number for each output of a row, on the CPU; undefined unless the key gives numbers.
Tensor listed_weights(const Section& options, const char* key, const LossContext& context) {
  const Json& given = options[key];
  if (given.is_null() || given.kind() == Json::Kind::string) return {};
  if (given.kind() != Json::Kind::list) return full({context.outputs}, given.number(), {.dtype = float32});
  if (std::ssize(given.list()) != context.outputs) {
    options.refuse(key, text("has {} values; give one for each of the model's {} outputs",
                             given.list().size(), context.outputs));
  }
  std::vector<double> values;
  for (const Json& value : given.list()) values.push_back(value.number());
  return tensor(values);
}

/// What gives each class that occurs an equal part in the loss, along the first dimension. The others get 1.
Tensor balancing(const Tensor& shares) {
  const Tensor occurs = shares > 0;
  return where(occurs, 1 / (shares * occurs.sum(0)), 1.0).to(float32);
}

Tensor class_weights(const Section& options, const LossContext& context) {
  if (!is_balanced(options)) return listed_weights(options, "weight", context);
  return cat({balancing(context.mean_target), ones({context.outputs - context.targets.classes})});
}

Tensor on_device(const Tensor& weights, const LossContext& context) {
  return weights.defined() ? weights.to(context.device) : Tensor();
}

template <class Options>
using LossOp = Tensor (*)(const Tensor&, const Tensor&, const Options&, Site);

template <class Options>
Loss loss_of(LossOp<Options> op, const Options& options) {
  return {.function = [=](const Tensor& outputs,
                          const Tensor& targets) { return op(outputs, targets, options, {}); },
          .is_sum = options.reduction == Reduction::sum};
}

template <class Options>
Loss loss_of_classes(LossOp<Options> op, Options chosen, const Section& options, const LossContext& context) {
  const Tensor weights = class_weights(options, context);
  chosen.weight = on_device(weights, context);
  chosen.reduction = reduction_of(options);
  Loss loss = loss_of(op, chosen);
  if (context.targets.has_labels() && !loss.is_sum) loss.label_weights = weights;
  return loss;
}

template <class Options>
Loss binary_loss(LossOp<Options> op, Options chosen, const Section& options, const LossContext& context) {
  chosen.weight = on_device(listed_weights(options, "weight", context), context);
  chosen.reduction = reduction_of(options);
  Loss loss = loss_of(op, chosen);
  if (!is_balanced(options)) return loss;
  const Tensor weights = on_device(balancing(stack({1 - context.mean_target, context.mean_target})), context);
  loss.function = [op, chosen, no = weights.select(0, 0), yes = weights.select(0, 1)](const Tensor& outputs,
                                                                                      const Tensor& targets) {
    Options weighted = chosen;
    weighted.weight = no + targets * (yes - no);
    return op(outputs, targets, weighted, {});
  };
  return loss;
}

Loss make_cross_entropy(const Section& options, const LossContext& context) {
  const CrossEntropyOptions chosen{.label_smoothing = options["label_smoothing"].number()};
  return loss_of_classes(cross_entropy, chosen, options, context);
}

Loss make_nll(const Section& options, const LossContext& context) {
  if (context.targets.is_soft)
    fail("nll needs labels, but the targets are probabilities; use kl_div or cross_entropy");
  return loss_of_classes(nll_loss, NllLossOptions(), options, context);
}

Loss make_kl_div(const Section& options, const LossContext& context) {
  if (!context.targets.is_soft)
    fail("kl_div needs probabilities [samples, classes], but the targets are labels; use nll");
  return loss_of(kl_div, KlDivOptions{.reduction = reduction_of(options)});
}

Loss make_bce(const Section& options, const LossContext& context) {
  Loss loss = binary_loss(binary_cross_entropy, BceOptions(), options, context);
  loss.takes_probabilities = true;
  return loss;
}

Loss make_bce_with_logits(const Section& options, const LossContext& context) {
  const BceWithLogitsOptions chosen{.pos_weight =
                                        on_device(listed_weights(options, "pos_weight", context), context)};
  return binary_loss(binary_cross_entropy_with_logits, chosen, options, context);
}

Loss make_mse(const Section& options, const LossContext&) {
  return loss_of(mse_loss, LossOptions{.reduction = reduction_of(options)});
}

Loss make_l1(const Section& options, const LossContext&) {
  return loss_of(l1_loss, LossOptions{.reduction = reduction_of(options)});
}

Loss make_smooth_l1(const Section& options, const LossContext&) {
  return loss_of(smooth_l1_loss,
                 SmoothL1LossOptions{.reduction = reduction_of(options), .beta = options["beta"].number()});
}

Loss make_huber(const Section& options, const LossContext&) {
  return loss_of(huber_loss,
                 HuberLossOptions{.reduction = reduction_of(options), .delta = options["delta"].number()});
}

}  // namespace

void add_losses(Registry& registry) {
  const Schema not_negative = schema::number({.min = 0});
  const Option reduction{"reduction", schema::word({"mean", "sum"}), "mean"};
  const Option weight{"weight",
                      schema::any_of({schema::word({"balanced"}), schema::list(not_negative, {.min = 1})})};
  const Option ignore_index{"ignore_index", schema::integer({}), -100};
  LossTable& losses = registry.losses;

  losses.add({"cross_entropy",
              {weight, ignore_index, reduction, {"label_smoothing", schema::number({.min = 0, .max = 1}), 0}},
              {"cross_entropy_loss"}},
             Task::classification, make_cross_entropy);
  losses.add({"nll", {weight, ignore_index, reduction}, {"nll_loss"}}, Task::classification, make_nll);
  losses.add({"kl_div",
              {{"reduction", schema::word({"mean", "batchmean", "sum"}), "mean"},
               {"log_target", schema::boolean(), false}},
              {"kl_div_loss"}},
             Task::classification, make_kl_div);
  losses.add({"bce", {weight, reduction}, {"bce_loss", "binary_cross_entropy"}}, Task::binary, make_bce);
  losses.add({"bce_with_logits",
              {weight, reduction, {"pos_weight", schema::one_or_list(not_negative)}},
              {"bce_with_logits_loss", "binary_cross_entropy_with_logits"}},
             Task::binary, make_bce_with_logits);
  losses.add({"mse", {reduction}, {"mse_loss"}}, Task::regression, make_mse);
  losses.add({"l1", {reduction}, {"l1_loss"}}, Task::regression, make_l1);
  losses.add({"smooth_l1", {reduction, {"beta", not_negative, 1}}, {"smooth_l1_loss"}}, Task::regression,
             make_smooth_l1);
  losses.add(
      {"huber", {reduction, {"delta", schema::number({.min = 0, .excludes_min = true}), 1}}, {"huber_loss"}},
      Task::regression, make_huber);
}

}  // namespace reel::experiment
