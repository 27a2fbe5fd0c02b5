// Rules for what layers and losses are fed, and in which mode they run.

#include "checker/rule.hpp"

namespace reel::inspect {
namespace {

class DoubleSoftmax final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || event.inputs.empty() || is_view(event)) return;
    const std::string_view source = notes.of(*event.inputs[0]).squashed_by;
    check(event, source);
    std::string_view squashed_by;
    if (is_one_of(event.op, {"softmax", "sigmoid"})) {
      squashed_by = source == "sigmoid" && source == event.op.name ? "sigmoid, twice" : event.op.name;
    } else if (is_softmax_with_temperature(event, source) ||
               is_one_of(event.op, {"to", "clone", "contiguous", "reshape", "clamp", "clamp_min", "clamp_max",
                                    "cat", "stack", "index_select", "dropout"})) {
      squashed_by = source;
    }
    if (!squashed_by.empty() || (event.in_place && !source.empty()))
      notes.edit(event.outputs[0]).squashed_by = squashed_by;
  }

 private:
  void check(const OpEvent& event, std::string_view source) {
    const bool is_loss_of_logits = is_one_of(event.op, {"cross_entropy", "binary_cross_entropy_with_logits"});
    const auto complain = [&](std::string what, std::string remedy) {
      report(reporter.of(event.site), std::move(what), std::move(remedy));
    };
    if (source == "sigmoid, twice" && is_one_of(event.op, {"binary_cross_entropy"})) {
      complain("binary_cross_entropy was given the sigmoid of a sigmoid, which lies between 0.5 and 0.73",
               "apply sigmoid once; or not at all, with binary_cross_entropy_with_logits");
    } else if (!source.empty() && (is_loss_of_logits || is_one_of(event.op, {"log_softmax"}) ||
                                   (source == "softmax" && source == event.op.name))) {
      complain(text("{} wants logits, and was given the probabilities that {} made; squashed twice, they can "
                    "never be confident",
                    event.op.name, source),
               text("leave out the {} before it, and apply that only where you need probabilities", source));
    } else if (!source.empty() && is_one_of(event.op, {"nll_loss", "kl_div"})) {
      complain(text("{} wants the logarithms of probabilities, and was given the probabilities that {} made",
                    event.op.name, source),
               text("use log_softmax in place of {}", source));
    } else if (is_one_of(event.op, {"cross_entropy"}) && has_rows_of_probabilities(*event.inputs[0])) {
      complain("cross_entropy wants logits, and was given rows of values from 0 to 1 that sum to 1",
               "give it the scores from before they were normalised, or the logarithms of the probabilities");
    }
  }

  static bool is_softmax_with_temperature(const OpEvent& event, std::string_view source) {
    return source == "softmax" && is_one_of(event.op, {"div"}) && event.inputs[1]->numel() == 1 &&
           event.inputs[1]->item<double>() >= 1;
  }

  static bool has_rows_of_probabilities(const Tensor& x) {
    if (x.numel() == 0 || x.size(1) < 2 || !(x.min().item<double>() >= 0)) return false;
    const double tolerance = x.element_size() == 2 ? 1e-2 : 1e-4;
    // Rows of only 0 and 1 are as likely to be logits in an example.
    return (x.to(float64).sum(1) - 1).abs().max().item<double>() < tolerance &&
           count_of((x > 0) & (x < 1)) > 0;
  }
};

class UnscaledInput final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || is_view(event)) return;
    const Tensor* data = data_of_layer(event);
    if (data && !notes.of(*data).is_past_a_layer) check(event, *data);
    if (is_one_of(event.op, {"mul"}) && !event.in_place) note_product(event);
    const auto is_past = [&](const Tensor* input) { return notes.of(*input).is_past_a_layer; };
    if (!data && !is_one_of(event.op, {"embedding"}) && !std::ranges::any_of(event.inputs, is_past)) return;
    for (const Tensor& output : event.outputs) notes.edit(output).is_past_a_layer = true;
  }

  void stepped(const Ledger::Step& step) override {
    for (const Product& product : std::exchange(products_, {})) {
      const auto is_its = [&](const Ledger::Leaf* leaf) { return &leaf->tensor().state() == product.weight; };
      if (std::ranges::any_of(step.leaves, is_its)) complain(product.place, "mul", product.range);
    }
  }

 private:
  /// `w * x` is a layer only if a step then trains `w`.
  struct Product {
    const void* weight;
    Place place;
    std::string range;
  };

  void note_product(const OpEvent& event) {
    constexpr std::size_t most_products = 16;
    const bool first_learns = event.inputs[0]->requires_grad();
    const Tensor& weight = *event.inputs[first_learns ? 0 : 1];
    const Tensor& x = *event.inputs[first_learns ? 1 : 0];
    if (!weight.requires_grad() || !weight.is_leaf() || x.requires_grad() || x.numel() < 2 ||
        x.dtype() == bool_)
      return;
    if (notes.of(x).is_past_a_layer || products_.size() == most_products || !is_large_throughout(x.abs()))
      return;
    products_.push_back({&weight.state(), reporter.of(event.site), range_text(x)});
  }

  /// Null if the op is no layer. A bare product is one when just one factor is being learnt.
  const Tensor* data_of_layer(const OpEvent& event) const {
    // A fixed filter that makes an image again, such as a blur, is none.
    if (is_one_of(event.op, {"conv1d", "conv2d"}) && event.inputs[1]->size(0) <= 3 &&
        !event.inputs[1]->requires_grad() && !reporter.is_in_module())
      return nullptr;
    if (is_one_of(event.op, {"linear", "conv1d", "conv2d", "conv_transpose2d"})) return event.inputs[0];
    if (!is_one_of(event.op, {"matmul"})) return nullptr;
    const bool first_learns = event.inputs[0]->requires_grad();
    return first_learns == event.inputs[1]->requires_grad() ? nullptr : event.inputs[first_learns ? 1 : 0];
  }

  void check(const OpEvent& event, const Tensor& x) {
    const Place place = reporter.of(event.site);
    if (x.numel() == 0 || !x.is_floating_point() || has_reported(place)) return;
    const Tensor sizes = x.abs();
    if (!is_large_throughout(sizes) &&
        !(is_one_of(event.op, {"linear", "matmul"}) && has_large_feature(sizes)))
      return;
    complain(place, event.op.name, range_text(x));
  }

  void complain(const Place& place, std::string_view op, const std::string& range) {
    report(place,
           text("{} is the first layer, and its inputs are {}, where weights are initialised for inputs of "
                "about 1",
                op, range),
           "divide pixels by 255; for other data, subtract each feature's mean and divide by its deviation");
  }

  // Standardised data has few values beyond 32, however long its tails.
  static bool is_large_throughout(const Tensor& sizes) { return count_of(sizes >= 32) * 20 >= sizes.numel(); }
  static bool has_large_feature(const Tensor& sizes) {
    constexpr std::int64_t least_rows = 4;
    if (sizes.dim() < 2) return false;
    const Tensor rows = sizes.reshape({-1, sizes.size(-1)});
    return rows.size(0) >= least_rows && (rows >= 100).sum(0).max().item<std::int64_t>() * 2 > rows.size(0);
  }

  std::vector<Product> products_;
};

class TrainModeEval final : public Rule {
 public:
  using Rule::Rule;

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || event.grad_enabled) return;
    const char* harm = nullptr;
    if (is_one_of(event.op, {"dropout", "dropout2d"}) || event.setting("dropout_p").value_or(0) > 0) {
      harm = "drops values at random";
    } else if (event.setting("training").value_or(0) != 0 && event.inputs.back()->defined()) {
      harm = "uses this batch's statistics, and mixes them into its running ones";
    }
    if (!harm) return;
    report(reporter.of(event.site),
           text("{} runs in training mode under {}, so it {}", event.op.name,
                reporter.spelled("NoGrad", "no_grad"), harm),
           "call eval() on the model before you evaluate, and train() afterwards; give a function false for "
           "`training`");
  }
};

}  // namespace

std::unique_ptr<Rule> double_softmax(const RuleContext& context) {
  return std::make_unique<DoubleSoftmax>(context);
}
std::unique_ptr<Rule> unscaled_input(const RuleContext& context) {
  return std::make_unique<UnscaledInput>(context);
}
std::unique_ptr<Rule> train_mode_eval(const RuleContext& context) {
  return std::make_unique<TrainModeEval>(context);
}

}  // namespace reel::inspect
