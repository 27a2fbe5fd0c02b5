#include "built_in.hpp"
#include "config/json_path.hpp"
#include "csv/table_data.hpp"
#include "data/arrays_file.hpp"
#include "data/common_options.hpp"
#include "data/idx_folder.hpp"
#include "data/text_windows.hpp"
#include "images/image_folder.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/spirals.hpp"

namespace reel::experiment {
namespace {

constexpr const char* debian_fashion_mnist = "/usr/share/datasets/fashion-mnist";

Dataset read_folder(const Section& options, const IdxFolderOptions& expected) {
  return blame(child_path(options.json_path(), "path"),
               [&] { return read_idx_folder(options["path"].string(), expected); });
}

Dataset fashion_mnist(const Section& options, const DataContext&) {
  std::error_code ignored;
  if (options["path"].string() == debian_fashion_mnist &&
      !std::filesystem::exists(debian_fashion_mnist, ignored)) {
    options.refuse("path",
                   text("'{}' does not exist; install Debian's package dataset-fashion-mnist, or name a "
                        "folder with the four IDX files",
                        debian_fashion_mnist));
  }
  Dataset dataset = read_folder(options, {.classes = 10, .needs_test = true});
  dataset.meaning.classes = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
                             "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
  return dataset;
}

Dataset idx(const Section& options, const DataContext&) { return read_folder(options, {}); }

Dataset arrays(const Section& options, const DataContext&) {
  return blame(child_path(options.json_path(), "path"),
               [&] { return read_arrays_file(options["path"].string(), !rebuilds_input(options)); });
}

Dataset characters(const Section& options, const DataContext&) { return read_text_windows(options); }

Dataset spirals(const Section& options, const DataContext& context) {
  const data::SpiralsOptions shape{.points = options["points"].integer(),
                                   .classes = options["classes"].integer(),
                                   .noise = options["noise"].number(),
                                   .generator = &context.generator};
  if (shape.points < shape.classes) {
    options.refuse("points",
                   text("is {}, too few for {} classes; it counts all of them", shape.points, shape.classes));
  }
  const auto [points, labels] = data::spirals(shape);
  return {.train = {points, labels},
          .classes = shape.classes,
          .classes_origin = child_path(options.json_path(), "classes")};
}

}  // namespace

void add_data_types(Registry& registry) {
  const data::SpiralsOptions usual;
  registry.data.add({"fashion_mnist", {{"path", schema::path(), debian_fashion_mnist}}}, fashion_mnist);
  const Option path = schema::required("path", schema::path());
  registry.data.add({"idx", {path}}, idx);
  registry.data.add({"arrays", {path}}, arrays);
  registry.data.add(csv_type(), read_table);
  registry.data.add(image_folder_type(), read_image_folder);
  registry.data.add({"text", {path, {"context", schema::count(), 64}, {"vocabulary", schema::string()}}},
                    characters);
  registry.data.add({"spirals",
                     {{"points", schema::integer({.min = 2, .max = 1e7}), usual.points},
                      {"classes", schema::count(2), usual.classes},
                      {"noise", schema::number({.min = 0, .max = 10}), usual.noise}}},
                    spirals);
}

}  // namespace reel::experiment
