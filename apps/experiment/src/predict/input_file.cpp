#include "predict/input_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "config/json_file.hpp"
#include "config/wording.hpp"
#include "csv/encoding.hpp"
#include "csv/table_data.hpp"
#include "images/image_files.hpp"
#include "images/image_store.hpp"
#include "predict/inputs.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/files.hpp"
#include "reel/data/idx.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

/// Returns their positions.
std::vector<std::size_t> keep_columns(const CsvFile& file, const std::vector<std::string>& names,
                                      InputFile& read) {
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    positions.push_back(file.position_of(name, " to keep"));
    read.texts.push_back({file.table.names()[positions.back()], {}});
  }
  data::CsvRow split;
  for (std::int64_t row = 0; row < file.rows && !names.empty(); ++row) {
    file.table.read_row(row, split);
    for (std::size_t i = 0; i < positions.size(); ++i)
      read.texts[i].cells.emplace_back(split.cells[positions[i]]);
  }
  return positions;
}

/// For a model of arrays, whose inputs have no names: all the columns that are not kept, in their order.
Tensor read_plain_numbers(CsvFile& file, const std::vector<std::size_t>& kept, Shape shape) {
  std::vector<ColumnRequest> requests;
  for (std::size_t position = 0; position < file.table.names().size(); ++position) {
    if (std::ranges::count(kept, position) == 0) requests.push_back({position, ColumnKind::number});
  }
  if (std::ssize(requests) != shape.numel()) {
    fail("'{}' has {}, and the model takes {} numbers, {}; name any others with --keep", file.table.source(),
         counted(std::ssize(requests), "column"), shape.numel(), shape);
  }
  const Tensor values = empty({requests.size(), file.rows}, {.dtype = float64});
  auto* out = values.data_ptr<double>();
  for (const Column& column : read_columns(file, requests)) {
    const auto gap = std::ranges::find_if(column.values, [](double value) { return std::isnan(value); });
    if (gap != column.values.end())
      fail("{}: the cell is missing; fill it in",
           file.table.place(gap - column.values.begin(), column.position));
    out = std::ranges::copy(column.values, out).out;
  }
  shape.insert(0, file.rows);
  return values.t().reshape(shape);
}

InputFile read_rows(const fs::path& path, const TrainedModel& trained, const PredictFileOptions& options) {
  const bool has_names = is_table(trained.encoding);
  CsvFile file(path, checked_reading(options.reading), has_names ? trained.encoding["reading"] : Json());
  if (file.rows == 0) fail("'{}' has no rows below the names of its columns", path.string());
  if (file.table.blank_rows() > 0) {
    file.warnings.push_back(
        text("'{}': passed over {} between the others; to match predictions to rows, use --keep",
             path.string(), counted(file.table.blank_rows(), "blank row")));
  }
  InputFile read;
  const std::vector<std::size_t> kept = keep_columns(file, options.keep, read);
  if (has_names) {
    const TableEncoding encoding = TableEncoding::from_json(trained.encoding["columns"]);
    std::vector<std::int64_t> rows(file.rows);
    std::iota(rows.begin(), rows.end(), 0);
    UnseenCounts unseen;
    read.data.train.input = encoding.pack(read_columns(file, encoding.requests(file)), rows, unseen);
    warn_of_unseen(encoding, unseen, "'" + path.string() + "'", file.warnings);
    read.data.encoding = trained.encoding;
    attach_table(read.data);
  } else {
    read.data.train.input = read_plain_numbers(file, kept, trained.preprocessing.format().shape);
  }
  read.data.warnings = file.warnings;
  return read;
}

InputFile read_images(const fs::path& path, bool is_folder, const TrainedModel& trained) {
  const ImageFit fit = ImageFit::of_run(trained.encoding, trained.preprocessing.format());
  FoundImages found;
  if (is_folder) {
    found.search(path);
  } else {
    found.files.push_back(path);
  }
  if (found.files.empty()) fail("'{}' has no PNG or JPEG images", path.string());
  InputFile read{.data = {.train = {arange(found.files.size())}}, .texts = {{"file", {}}}};
  for (const fs::path& file : found.files) read.texts[0].cells.push_back(file.string());
  found.warn_of_unreadable(read.data.warnings);
  read.data.load = [store = ImageStore(found.files, fit)](const Tensor& numbers) {
    return store.load(numbers);
  };
  return read;
}

Samples read_arrays(const fs::path& path, const std::string& extension) {
  if (extension == ".npy") return {data::load_npy(path)};
  if (extension != ".npz" && extension != ".safetensors") return {data::read_idx(path)};
  const StateDict arrays = data::load(path);
  const std::string suffix = arrays.contains("x") ? "" : "_test";
  if (!arrays.contains("x" + suffix))
    fail("'{}' has no array 'x'; save the inputs under that name", path.string());
  return {.input = arrays.at("x" + suffix),
          .lengths = arrays.contains("lengths" + suffix) ? arrays.at("lengths" + suffix) : Tensor()};
}

}  // namespace

InputFile read_input_file(const fs::path& path, const TrainedModel& trained,
                          const PredictFileOptions& options) {
  const InputFormat& format = trained.preprocessing.format();
  if (!format.vocabulary.empty()) fail("the model was trained on a text; use reel generate, or reel test");
  if (!is_there(path)) fail("'{}' does not exist; check the path", path.string());
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  const std::string extension = extension_of(path);
  const bool has_arrays = extension == ".npy" || extension == ".npz" || extension == ".safetensors" ||
                          path.filename().string().find("-ubyte") != std::string::npos;
  const bool has_images =
      !has_arrays && (is_folder || is_image_name(path) || is_image_folder(trained.encoding));
  if (is_table(trained.encoding) || (!has_arrays && !has_images)) return read_rows(path, trained, options);
  if (!options.keep.empty()) fail("'{}' is no table, so it has no columns to keep", path.string());
  if (has_images) return read_images(path, is_folder, trained);
  const Samples samples = read_arrays(path, extension);
  try {
    return {{.train = checked_inputs(samples.input, samples.lengths, format)}};
  } catch (const Error& error) {
    fail("'{}': {}", path.string(), error.what());
  }
}

}  // namespace reel::experiment
