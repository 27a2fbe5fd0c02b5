#include "model/outputs.hpp"

#include <algorithm>

#include "config/json_path.hpp"
#include "model/outline.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// Where the classes are in a sample's output: last for a sequence, and first for a signal or an image.
std::optional<int> class_dim(const Shape& output, const Shape& labels) {
  const int rank = labels.size();
  if (output.size() != rank + 1) return {};
  const bool fits_first = output.slice(1, rank + 1) == labels;
  const bool fits_last = output.slice(0, rank) == labels;
  if (fits_last && (rank < 2 || !fits_first)) return rank;
  return fits_first ? std::optional(0) : std::nullopt;
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const std::int64_t size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

/// Either may be the other flattened, as an autoencoder's often is.
bool holds_same_values(const Shape& output, const Shape& target) {
  const Shape a = without_ones(output);
  const Shape b = without_ones(target);
  return a == b || (a.numel() == b.numel() && (a.size() == 1 || b.size() == 1));
}

const char* width_key(const Section& head) {
  return head.contains("out_features") ? "out_features" : "num_classes";
}

std::string describe_need(const TargetFormat& targets) {
  if (targets.task != Task::classification)
    return text("a value for each of a sample's {} targets", targets.shape.numel());
  if (targets.shape.empty()) return text("one score for each of {} classes", targets.classes);
  return text("{} scores for each of a sample's labels, {}", targets.classes, targets.shape);
}

[[noreturn]] void refuse_shape(const std::vector<Shape>& shapes, const std::vector<Section>& layers,
                               const TargetFormat& targets) {
  const Shape& output = shapes.back();
  const std::string fault =
      text("gives {} for each sample, where the loss needs {}", output, describe_need(targets));
  const bool has_classes = targets.task == Task::classification;
  if (const std::optional<Section> head = find_head(layers); head && !has_classes && output.size() == 1)
    head->refuse(width_key(*head), fault + "; leave it out");
  if (output.size() <= targets.shape.size() + (has_classes ? 1 : 0)) {
    throw ConfigError(layers.back().json_path(),
                      fault + "; have the model keep each position that has a target");
  }
  // A linear layer takes any rank, so a missing flatten shows only at the end.
  const char* pooling = "or for sequences last_step or masked_mean";
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (!layers[i].contains("out_features")) continue;
    throw ConfigError(
        layers[i].json_path(),
        text("each sample arrives as {}, so the model {}; put a flatten layer before this one, {}", shapes[i],
             fault, pooling));
  }
  throw ConfigError(layers.back().json_path(),
                    text("{}; follow it with a flatten layer, {}, and a linear one", fault, pooling));
}

/// Too few scores cannot train. Spare ones can, and a data set may lack its last classes.
void check_scores(std::int64_t scores, const std::vector<Section>& layers, Experiment& experiment) {
  const Dataset& dataset = experiment.data;
  if (scores == dataset.classes) return;
  const bool too_few = scores < dataset.classes;
  const std::optional<Section> head = find_head(layers);
  const bool is_heads = head && (*head)[width_key(*head)].integer() == scores;
  const std::string path = is_heads ? child_path(head->json_path(), width_key(*head)) : "model";
  const std::string remedy = is_heads ? text("{} it, or leave it out", too_few ? "raise" : "lower")
                                      : "end it with a layer of that width";
  const std::string message = text("gives {} scores, but the data has {} classes (from {}); {}", scores,
                                   dataset.classes, dataset.classes_origin, remedy);
  if (too_few || experiment.targets.is_soft) throw ConfigError(path, message);
  experiment.warnings.push_back(text("{}: {}", path, message));
}

}  // namespace

std::int64_t wanted_features(const TargetFormat& targets, const Shape& input_shape) {
  if (targets.task == Task::classification) return targets.classes;
  const int positions_rank = input_shape.size() - 2;
  if (positions_rank == 0) return targets.shape.numel();
  return targets.shape.size() > positions_rank ? targets.shape.back() : 1;
}

std::int64_t check_outputs(const std::vector<Shape>& shapes, const std::vector<Section>& layers,
                           Experiment& experiment) {
  const TargetFormat& targets = experiment.targets;
  const Shape& output = shapes.back();
  if (targets.task != Task::classification) {
    if (!holds_same_values(output, targets.shape)) refuse_shape(shapes, layers, targets);
    return targets.row_size();
  }
  const std::optional<int> dim = class_dim(output, targets.shape);
  if (!dim) refuse_shape(shapes, layers, targets);
  check_scores(output[*dim], layers, experiment);
  return output[*dim];
}

void check_causal(Experiment& experiment) {
  const InputFormat& input = experiment.preprocessing.format();
  const std::int64_t steps = input.shape[0];
  if (input.vocabulary.size() < 2 || steps < 2) return;
  const NoGrad paused;
  const Tensor tokens = zeros({2, steps}, {.dtype = int64});
  tokens.select(0, 1).select(0, -1).fill_(1);
  const Tensor rows = output_rows(experiment.model->eval()(tokens), experiment.targets);
  experiment.model->train();
  if (allclose(rows.narrow(0, 0, steps - 1), rows.narrow(0, steps, steps - 1))) return;
  experiment.warnings.emplace_back(
      "model: it sees the characters that it is to predict, so its loss says nothing; use no bidirectional "
      "layer, and is_causal for attention");
}

Tensor output_rows(const Tensor& outputs, const TargetFormat& targets) {
  if (targets.task != Task::classification) return outputs.reshape({-1, targets.row_size()});
  if (outputs.dim() == 2) return outputs;
  const int dim = 1 + class_dim(outputs.shape().slice(1, outputs.dim()), targets.shape).value();
  return outputs.movedim(dim, -1).reshape({-1, outputs.size(dim)});
}

}  // namespace reel::experiment
