#include "images/augment.hpp"

#include "config/conform.hpp"
#include "config/json_lists.hpp"
#include "config/json_path.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/transforms.hpp"

namespace reel::experiment {
namespace {

using Transform = std::function<Tensor(const Tensor& image, Generator& generator)>;

std::vector<Type> transform_types() {
  const Option chance{"p", schema::number({.min = 0, .max = 1}), 0.5};
  const auto range = [](double max) {
    return schema::list(schema::number({.min = 0, .max = max, .excludes_min = true}), {.min = 2, .max = 2});
  };
  const data::RandomResizedCropOptions usual;
  return {{"random_horizontal_flip", {chance}, {"horizontal_flip", "hflip", "flip"}},
          {"random_vertical_flip", {chance}, {"vertical_flip", "vflip"}},
          {"random_crop", {{"padding", schema::integer({.min = 0, .max = 4096})}}, {"crop"}},
          {"random_resized_crop",
           {{"scale", range(1), list_of(usual.scale)}, {"ratio", range(100), list_of(usual.ratio)}},
           {"resized_crop"}}};
}

/// Crops keep the images' size.
Transform make_transform(const Section& options, std::int64_t height, std::int64_t width) {
  const std::string& type = options["type"].string();
  if (type == "random_crop") {
    const std::int64_t padding = options.value_or("padding", (std::min(height, width) + 7) / 8).integer();
    return [=](const Tensor& image, Generator& generator) {
      return data::random_crop(image, height, width, {padding, &generator});
    };
  }
  if (type == "random_resized_crop") {
    const std::vector<double> scale = numbers_of(options["scale"]);
    const std::vector<double> ratio = numbers_of(options["ratio"]);
    return [=](const Tensor& image, Generator& generator) {
      return data::random_resized_crop(image, height, width,
                                       {{scale[0], scale[1]}, {ratio[0], ratio[1]}, &generator});
    };
  }
  const auto flip =
      type == "random_horizontal_flip" ? data::random_horizontal_flip : data::random_vertical_flip;
  return [flip, p = options["p"].number()](const Tensor& image, Generator& generator) {
    return flip(image, {p, &generator});
  };
}

}  // namespace

Option augment_option() {
  std::vector<std::string> names;
  for (const Type& type : transform_types()) {
    names.push_back(type.name);
    names.insert(names.end(), type.aliases.begin(), type.aliases.end());
  }
  return {"augment",
          schema::list(schema::any_of({schema::word(names), schema::typed(transform_types())}), {})};
}

void set_augmentation(const Section& options, Experiment& experiment) {
  if (items_of(options["augment"]).empty()) return;
  const Shape shape = experiment.data.sample_shape();
  if (shape.size() != 3 || experiment.preprocessing.format().tokens > 0)
    options.refuse("augment",
                   text("needs images [channels, height, width], and a sample is {}; remove it", shape));
  if (!experiment.targets.is_input && experiment.targets.shape.size() > 1)
    options.refuse("augment", "would move the pixels away from their targets; remove it");
  std::vector<Transform> transforms;
  Generator spare;
  for (const Json& given : options["augment"].list()) {
    const std::string path = child_path(child_path(options.json_path(), "augment"), transforms.size());
    Json values = given.kind() == Json::Kind::object ? given
                                                     : conform_part("augment", Json::Object{{"type", given}},
                                                                    schema::typed(transform_types()));
    transforms.push_back(make_transform(Section(values, path), shape[1], shape[2]));
    blame(path, [&] { transforms.back()(zeros(shape), spare); });  // bad options show now, not in training
  }
  experiment.augment = [transforms](const Tensor& inputs, Generator& generator) {
    std::vector<Tensor> images = (inputs.dtype() == uint8 ? inputs : inputs.to(float32)).unbind(0);
    for (Tensor& image : images) {
      for (const Transform& transform : transforms) {
        // A crop tries until it fits. With a fixed part of the stream each, ranks can skip each other's
        // images.
        constexpr std::uint64_t most_draws = 256;
        Generator own;
        own.set_state(generator.advance(most_draws));
        image = transform(image, own);
      }
    }
    return stack(images);
  };
}

}  // namespace reel::experiment
