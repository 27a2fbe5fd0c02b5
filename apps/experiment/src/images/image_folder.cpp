#include "images/image_folder.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "checksum.hpp"
#include "config/json_lists.hpp"
#include "config/wording.hpp"
#include "csv/names.hpp"
#include "data/common_options.hpp"
#include "data/splits.hpp"
#include "images/image_files.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

struct SplitFolders {
  fs::path train;
  fs::path validation = {};
  fs::path test = {};
  /// Beside those.
  std::vector<fs::path> others = {};
};

/// Published sets often come as train/, val/ and test/, which are then no classes.
SplitFolders find_splits(const fs::path& folder) {
  SplitFolders found;
  for (const fs::path& inner : subfolders(folder)) {
    const std::string name = " " + column_key(inner.filename().string()) + " ";
    // In a longer name, such as seg_train, the word counts only above folders of classes.
    const auto says = [&](std::initializer_list<std::string> words) {
      return std::ranges::any_of(words, [&](const std::string& word) {
        return name == " " + word + " " ||
               (name.find(" " + word + " ") != std::string::npos && !subfolders(inner).empty());
      });
    };
    fs::path* split = says({"train", "training"})            ? &found.train
                      : says({"val", "valid", "validation"}) ? &found.validation
                      : says({"test", "testing"})            ? &found.test
                                                             : nullptr;
    if (split && split->empty()) {
      *split = inner;
    } else {
      found.others.push_back(inner);
    }
  }
  // Beside car/ and bus/, train/ is a class.
  const bool has_company = !found.validation.empty() || !found.test.empty() || found.others.empty();
  if (found.train.empty() || !has_company) return {folder};
  // A competition's test images come without their classes.
  if (!found.test.empty() && subfolders(found.test).empty() && !subfolders(found.train).empty())
    found.others.push_back(std::exchange(found.test, {}));
  return found;
}

/// Gathers the files of several splits. A sample's key is its file's number.
class FolderReader {
 public:
  FolderReader(std::vector<std::string> classes, bool has_labels) : has_labels_(has_labels) {
    dataset.meaning.classes = std::move(classes);
  }

  /// The first split that is read gives the classes, unless there are some.
  Samples read_split(const fs::path& folder) {
    const std::size_t first = found_.files.size();
    std::vector<std::int64_t> labels;
    if (has_labels_) {
      labels = read_classes(folder);
    } else {
      found_.search(folder);
    }
    if (found_.files.size() == first) {
      fail("'{}' has no PNG or JPEG images{}", folder.string(),
           !has_labels_   ? ""
           : left_out > 0 ? " of the model's classes, " + list_names(dataset.meaning.classes)
                          : " in sub-folders; make one for each class, and put its images there");
    }
    return {arange(first, found_.files.size()), has_labels_ ? tensor(labels) : Tensor()};
  }

  /// Makes `dataset` load them.
  std::shared_ptr<ImageStore> finish(const ImageFit& fit, const fs::path& root) {
    found_.warn_of_unreadable(dataset.warnings);
    auto store = std::make_shared<ImageStore>(std::move(found_.files), fit);
    dataset.source = root.string();
    dataset.divisor = 255;
    dataset.classes = std::ssize(dataset.meaning.classes);
    dataset.classes_origin = text("the sub-folders of '{}'", dataset.source);
    dataset.loaded_shape = fit.shape;
    dataset.load = [store](const Tensor& numbers) { return store->load(numbers); };
    dataset.describe = [store, root](const Samples& sample) {
      const fs::path& file = store->files()[sample.input.item<std::int64_t>()];
      return Json(Json::Object{{"file", file.lexically_relative(root).string()}});
    };
    return store;
  }

  Dataset dataset;
  std::int64_t left_out = 0;

 private:
  std::vector<std::int64_t> read_classes(const fs::path& folder) {
    std::vector<std::string>& classes = dataset.meaning.classes;
    const bool is_first = classes.empty();
    const NameFinder known = category_finder(classes);
    std::vector<std::int64_t> labels;
    const std::size_t first = found_.files.size();
    for (const fs::path& inner : subfolders(folder)) {
      const std::string name = data::decode_text(inner.filename().string()).utf8;
      const std::size_t before = found_.files.size();
      found_.search(inner);
      const auto count = static_cast<std::int64_t>(found_.files.size() - before);
      const std::optional<std::size_t> label = is_first ? classes.size() : known.find(name);
      if (count == 0) {
        dataset.warnings.push_back(
            text("'{}' has no PNG or JPEG images, and is passed over", inner.string()));
      } else if (!label) {
        dataset.warnings.push_back(
            text("'{}': left out {} of a class unseen in training", inner.string(), counted(count, "image")));
        left_out += count;
        found_.files.resize(before);
      } else {
        if (is_first) classes.push_back(name);
        labels.resize(found_.files.size() - first, static_cast<std::int64_t>(*label));
      }
    }
    return labels;
  }

  bool has_labels_;
  FoundImages found_;
};

/// Of their names and sizes, wherever the folder is.
std::uint32_t checksum_of(std::span<const fs::path> files) {
  std::uint32_t checksum = 0;
  std::error_code ignored;
  for (const fs::path& file : files)
    checksum = crc32c(text("{} {}", file.filename().string(), file_size(file, ignored)), checksum);
  return checksum;
}

}  // namespace

Type image_folder_type() {
  return {"image_folder",
          {schema::required("path", schema::path()),
           {"test_path", schema::path()},
           {"size", schema::one_or_list(schema::integer({.min = 1, .max = 8192}), {.min = 2, .max = 2}), 64},
           {"fit", schema::word({"stretch", "crop"}), "stretch"},
           {"channels", schema::integer({.min = 1, .max = 3})},
           {"cache_mb", schema::count(0), 256}}};
}

Dataset read_image_folder(const Section& options, const DataContext& context) {
  const fs::path root = options["path"].string();
  SplitFolders folders = find_splits(root);
  if (!options["test_path"].is_null()) folders.test = options["test_path"].string();
  const bool has_labels = !rebuilds_input(options);
  FolderReader reader({}, has_labels);
  Dataset& dataset = reader.dataset;
  for (const fs::path& other : folders.others)
    dataset.warnings.push_back(text("'{}' is no split with classes, and is passed over", other.string()));
  dataset.train = reader.read_split(folders.train);
  if (dataset.meaning.classes.size() == 1) {
    fail("'{}' has images of one class only, {}; name the folder that has a sub-folder for each class",
         folders.train.string(), excerpt(dataset.meaning.classes[0]));
  }
  if (!folders.validation.empty()) dataset.validation = reader.read_split(folders.validation);
  if (!folders.test.empty()) dataset.test = reader.read_split(folders.test);

  const Json::List size = items_of(options["size"]);
  const bool chooses_channels = options["channels"].is_null();
  const std::int64_t channels = chooses_channels ? 3 : options["channels"].integer();
  if (channels == 2) options.refuse("channels", "is 2; use 1 for gray, or 3 for colour");
  const ImageFit fit{{channels, size.front().integer(), size.back().integer()},
                     options["fit"].string() == "crop"};
  const std::shared_ptr<ImageStore> store = reader.finish(fit, root);
  store->read_all(options["cache_mb"].integer() << 20, chooses_channels);
  dataset.loaded_shape = store->fit().shape;
  options.value_or("channels", dataset.loaded_shape[0]);
  dataset.encoding = Json::Object{{"type", "image"}, {"crops", fit.crops}};
  dataset.checksum = checksum_of(
      std::span(store->files()).first(store->files().size() - (dataset.test ? dataset.test->size() : 0)));

  const std::int64_t streamed = std::ssize(store->files()) - store->kept();
  dataset.notes.push_back(text("'{}': {}{}", root.string(), counted(std::ssize(store->files()), "image"),
                               has_labels ? " of the classes " + list_names(dataset.meaning.classes) : ""));
  if (streamed > 0)
    dataset.notes.push_back(
        text("{} of them are beyond data.cache_mb, and are read from disk in every epoch", streamed));
  split_off_validation(
      options, dataset, context.generator,
      has_labels ? dataset.train.target.to_vector<std::int64_t>() : std::vector<std::int64_t>());
  return std::move(dataset);
}

Dataset read_more_images(const fs::path& folder, const ImageFit& fit, const std::vector<std::string>& classes,
                         std::int64_t& left_out) {
  FolderReader reader(classes, !classes.empty());
  const SplitFolders folders = find_splits(folder);
  const fs::path& scored = !folders.test.empty()         ? folders.test
                           : !folders.validation.empty() ? folders.validation
                                                         : folders.train;
  if (scored != folder)
    reader.dataset.warnings.push_back(
        text("'{}' holds splits; the one scored is '{}'", folder.string(), scored.string()));
  reader.dataset.train = reader.read_split(scored);
  reader.finish(fit, folder);
  left_out = reader.left_out;
  return std::move(reader.dataset);
}

}  // namespace reel::experiment
