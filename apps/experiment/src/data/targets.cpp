#include "data/targets.hpp"

#include "data/common_options.hpp"
#include "data/faults.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr std::int64_t most_classes = 1'000'000;

Shape sample_shape(const Tensor& all) { return all.shape().slice(1, all.dim()); }

class TargetReader {
 public:
  TargetReader(Dataset& dataset, const Section& loss, Task task, const ModelOutline& model)
      : dataset_(dataset), loss_(loss), model_(model), format_{.task = task, .meaning = dataset.meaning} {}

  TargetFormat read_text() {
    if (format_.task != Task::classification)
      loss_.refuse("type",
                   text("is {}, but a text's targets are characters; use cross_entropy", loss_["type"]));
    format_.shape = dataset_.sample_shape();
    format_.classes = dataset_.classes;
    format_.is_per_step = true;
    if (ignore_index() >= 0) format_.ignored_label = ignore_index();
    return format_;
  }

  TargetFormat read_inputs(const Section& data) {
    if (format_.task == Task::classification)
      loss_.refuse("type",
                   text("is {}, which needs classes, but data.target is the input; use mse", loss_["type"]));
    if (format_.task == Task::binary) {
      if (normalizes(data))
        data.refuse("normalize", "takes the targets out of 0 to 1; remove it, or use the loss mse");
      for_each_split(dataset_, [&](const Samples& samples, const std::string& suffix) {
        if (!dataset_.load) check_shares(samples.input, dataset_.divisor, "x" + suffix);
      });
    }
    for_each_split(dataset_, [](Samples& samples, const std::string&) { samples.target = {}; });
    format_.shape = dataset_.sample_shape();
    format_.is_input = true;
    format_.is_per_step = dataset_.train.lengths.defined();
    return format_;
  }

  TargetFormat read_given() {
    const Tensor first = dataset_.train.target;
    if (!first.defined()) fail("it has no targets; set data.target to \"input\"");
    format_.is_per_step = dataset_.train.lengths.defined() && follows_steps(first);
    format_.is_soft = format_.task == Task::classification && holds_probabilities(first);
    largest_label_ = dataset_.classes - 1;
    for_each_split(dataset_, [&](Samples& samples, const std::string& suffix) {
      samples.target = read_split(samples, "y" + suffix);
    });
    format_.shape = sample_shape(dataset_.train.target);
    // Under another kind of loss, labels are plain numbers.
    const bool is_yes_or_no = format_.task == Task::binary && format_.meaning.classes.size() == 2;
    if (format_.task != Task::classification && !is_yes_or_no) format_.meaning.classes.clear();
    if (format_.is_soft) {
      dataset_.classes = format_.shape.back();
      dataset_.classes_origin = text("the last size of y, {}", first.shape());
      format_.shape.erase(format_.shape.size() - 1);
    } else if (format_.has_labels()) {
      dataset_.classes = largest_label_ + 1;
    }
    if (format_.task == Task::classification) format_.classes = dataset_.classes;
    return format_;
  }

 private:
  std::int64_t ignore_index() const {
    return loss_["ignore_index"].is_null() ? -100 : loss_["ignore_index"].integer();
  }

  /// Whether a target's first size is the input's steps. Sizes may agree by chance, so the model has a say.
  bool follows_steps(const Tensor& target) const {
    const Tensor& input = dataset_.train.input;
    const bool is_sequence = input.dim() > 2 || model_.takes_tokens || dataset_.train.lengths.defined();
    return is_sequence && !model_.pools_steps && target.dim() > 1 && target.size(1) == input.size(1);
  }

  /// Integers may be one-hot, and floats may be labels.
  bool holds_probabilities(const Tensor& target) const {
    if (target.dim() == 1 || target.size(-1) == 1 || (target.dim() == 2 && follows_steps(target)))
      return false;
    if (target.is_floating_point()) return true;
    return (target.sum(-1) == 1).all().item<bool>() && (target >= 0).all().item<bool>();
  }

  Tensor read_split(const Samples& samples, const std::string& name) {
    const Tensor lengths = format_.is_per_step ? samples.lengths : Tensor();
    Tensor target = samples.target;
    if (format_.has_labels()) return read_labels(fill_padding(target, lengths, 0), name);
    target = target.to(float32);
    if (format_.is_soft) return read_probabilities(target, lengths, name);
    target = fill_padding(target, lengths, 0);
    if (format_.task == Task::binary) check_shares(target, 1, name);
    if (const auto fault = first_where(~isfinite(target), target, name, dataset_))
      fail("the target {} is not a finite float32; repair or remove that sample", *fault);
    return target;
  }

  Tensor read_labels(const Tensor& given, const std::string& name) {
    Tensor labels = given.to(int64);
    if (const auto fault = first_where(labels != given, given, name, dataset_)) {
      fail("the label {} is not a whole number; to predict numbers, use a loss such as mse", *fault);
    }
    const Tensor is_ignored = labels == ignore_index();
    if (is_ignored.any().item<bool>()) format_.ignored_label = ignore_index();
    const Tensor counted = labels.masked_fill(is_ignored, 0);
    const std::int64_t limit = dataset_.classes > 0 ? dataset_.classes : most_classes;
    if (const auto fault = first_where((counted < 0) | (counted >= limit), labels, name, dataset_)) {
      fail(
          "the label {} is outside the classes, which count from 0 to at most {}; mend it, or make it "
          "loss.ignore_index",
          *fault, limit - 1);
    }
    if (const auto largest = counted.max().item<std::int64_t>(); largest > largest_label_) {
      largest_label_ = largest;
      dataset_.classes_origin =
          "the label " + first_where(counted == largest, counted, name, dataset_).value();
    }
    const bool is_column =
        labels.dim() > 1 && labels.size(-1) == 1 && !(labels.dim() == 2 && follows_steps(labels));
    return is_column ? labels.squeeze(-1) : labels;
  }

  Tensor read_probabilities(const Tensor& given, const Tensor& lengths, const std::string& name) const {
    constexpr double rounding = 0.02;  // lets three thirds be written as 0.33
    const bool holds_logs = !loss_["log_target"].is_null() && loss_["log_target"].boolean();
    Tensor shares =
        fill_padding(holds_logs ? given.exp() : given, lengths, 1.0 / static_cast<double>(given.size(-1)));
    check_shares(shares, 1, name);
    const Tensor sums = shares.sum(-1);
    if (const auto fault = first_where((sums - 1).abs() > rounding, sums, name, dataset_)) {
      fail(
          "the probabilities of the classes sum to {}, not to 1; for several labels at once use the loss "
          "bce_with_logits, and for numbers mse",
          *fault);
    }
    return shares;
  }

  void check_shares(const Tensor& values, double whole, const std::string& name) const {
    if (const auto fault = first_where(~((values >= 0) & (values <= whole)), values, name, dataset_)) {
      fail(
          "the target {} is not from 0 to 1, as the loss {} needs here; labels of classes are integers and "
          "take cross_entropy, and other numbers take mse",
          *fault, loss_["type"].string());
    }
  }

  Dataset& dataset_;
  const Section& loss_;
  const ModelOutline& model_;
  TargetFormat format_;
  std::int64_t largest_label_ = -1;
};

}  // namespace

std::int64_t TargetFormat::row_size() const {
  if (task == Task::classification) return classes;
  return is_per_step ? shape.slice(1, shape.size()).numel() : shape.numel();
}

void note_input_units(TargetFormat& targets, const InputFormat& input) {
  if (!targets.is_input || input.mean.empty()) return;
  Shape per_channel = Shape::filled(input.shape.size(), 1);
  per_channel[input.channel_dim] = std::ssize(input.mean);
  const auto for_a_row = [&](const std::vector<double>& values) {
    const Tensor all = tensor(values, {.dtype = float64}).view(per_channel).expand(targets.shape);
    return all.reshape({-1, targets.row_size()}).select(0, 0).to_vector<double>();
  };
  targets.meaning.mean = for_a_row(input.mean);
  targets.meaning.std = for_a_row(input.std);
}

TargetFormat settle_targets(Dataset& dataset, const Section& data, const Section& loss, Task task,
                            const ModelOutline& model) {
  TargetReader reader(dataset, loss, task, model);
  if (!dataset.vocabulary.empty()) return reader.read_text();
  if (!rebuilds_input(data)) return reader.read_given();
  if (!model.takes_tokens) return reader.read_inputs(data);
  // Tokens are rebuilt by choosing among them, so they are labels like any others.
  dataset.classes = 0;
  for_each_split(dataset, [](Samples& samples, const std::string&) { samples.target = samples.input; });
  return reader.read_given();
}

}  // namespace reel::experiment
