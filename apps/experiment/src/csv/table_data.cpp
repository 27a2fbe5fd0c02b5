#include "csv/table_data.hpp"

#include <algorithm>
#include <memory>

#include "config/json_lists.hpp"
#include "config/json_path.hpp"
#include "config/wording.hpp"
#include "csv/features.hpp"
#include "csv/table_split.hpp"
#include "csv/table_targets.hpp"
#include "data/common_options.hpp"
#include "parallel.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr std::int64_t most_inputs = 1'000'000;

Tensor lines_of(const CsvFile& file, std::span<const std::int64_t> rows) {
  Tensor lines = empty({rows.size()}, {.dtype = int64});
  std::ranges::transform(rows, lines.data_ptr<std::int64_t>(),
                         [&](std::int64_t row) { return file.table.line(row); });
  return lines;
}

/// What the config says of one column.
struct Role {
  std::optional<ColumnKind> kind = {};
  /// Unless it is empty, why the column is no input.
  std::string excuse = {};
};

class TableReader {
 public:
  TableReader(const Section& options, const DataContext& context)
      : options_(options),
        context_(context),
        file_(std::in_place, options["path"].string(), Json(options.members())) {}

  Dataset read() {
    read_values();
    const TargetRows usable = settle_targets();
    split(usable.rows);
    dataset_.warnings = file_->warnings;
    dataset_.encoding = Json::Object{{"type", "table"}, {"reading", file_->reading()}};
    file_.reset();  // its text would otherwise stay beside the columns and the inputs

    const TableEncoding encoding = choose_features();
    scale_targets(encoding);
    UnseenCounts unseen;
    const auto pack = [&](Samples& samples, const std::vector<std::int64_t>& rows) {
      samples.input = encoding.pack(inputs_, rows, unseen);
      if (!targets_.empty()) samples.target = pack_targets(targets_, rows, *dataset_.task, dataset_.meaning);
    };
    pack(dataset_.train, train_rows_);
    if (dataset_.validation) pack(*dataset_.validation, held_rows_);
    warn_of_unseen(encoding, unseen, "the validation split", dataset_.notes);
    attach_table(dataset_);
    return std::move(dataset_);
  }

 private:
  std::size_t position_of(const std::string& key, const std::string& name) const {
    return blame(child_path(options_.json_path(), key), [&] { return file_->position_of(name); });
  }

  std::vector<std::size_t> find_targets() const {
    const Json& target = options_["target"];
    if (target.is_null()) {
      options_.refuse("target", text("is missing; name the column to predict, of these in '{}': {}",
                                     file_->table.source(), list_names(file_->table.names())));
    }
    std::vector<std::size_t> positions;
    if (rebuilds_input(options_)) return positions;
    for (const std::string& name : strings_of(target)) {
      if (std::ranges::count(positions, position_of("target", name)) > 0)
        options_.refuse("target", text("has {} twice", excerpt(name)));
      positions.push_back(position_of("target", name));
    }
    return positions;
  }

  void read_roles() {
    roles_.resize(file_->table.names().size());
    for (const std::string& name : strings_of(options_["ignore"]))
      roles_[position_of("ignore", name)].excuse = "in data.ignore";
    if (options_["columns"].is_null()) return;
    for (const auto& [name, word] : options_["columns"].object()) {
      Role& role = roles_[position_of("columns", name)];
      if (word.string() == "ignore") {
        role.excuse = "ignored by data.columns";
      } else {
        role.kind =
            static_cast<ColumnKind>(std::ranges::find(kind_names, word.string()) - kind_names.begin());
      }
    }
  }

  /// In one pass: the targets, the column to split by, and the inputs.
  void read_values() {
    const std::vector<std::size_t> targets = find_targets();
    read_roles();
    std::vector<ColumnRequest> requests;
    for (const std::size_t position : targets) {
      const std::optional<ColumnKind> kind = roles_[position].kind;
      requests.push_back({position, kind ? kind : target_kind(context_.task, targets.size())});
      roles_[position].excuse = "the target";
    }
    is_number_ = !targets.empty() && roles_[targets[0]].kind == ColumnKind::number;
    if (const std::optional<std::string> name = split_column(options_)) {
      const std::size_t position = position_of("split", *name);
      const bool is_group = options_["split"]["time"].is_null();
      requests.push_back({position, is_group ? ColumnKind::category : roles_[position].kind});
      if (is_group && roles_[position].excuse.empty()) roles_[position].excuse = "the groups of data.split";
    }
    const std::size_t first_input = requests.size();
    for (std::size_t position = 0; position < roles_.size(); ++position) {
      const Role& role = roles_[position];
      if (role.excuse.empty())
        requests.push_back({.position = position, .kind = role.kind, .may_skip = !role.kind});
    }
    std::vector<Column> columns = read_columns(*file_, requests);
    for (std::size_t i = 0; i < columns.size(); ++i)
      (i < targets.size() ? targets_
       : i < first_input  ? split_by_
                          : inputs_)
          .push_back(std::move(columns[i]));
    names_ = file_->table.names();
  }

  void put_positive_class_second() {
    const Json& given = options_["positive_class"];
    if (given.is_null()) return;
    std::vector<std::string>& classes = dataset_.meaning.classes;
    const auto place =
        category_finder(classes).find(given.kind() == Json::Kind::string ? given.string() : to_string(given));
    if (classes.size() != 2 || !place)
      options_.refuse("positive_class", text("is {}, but must be one of two classes; the target's are [{}]",
                                             given, list_names(classes)));
    std::swap(classes[*place], classes[1]);
  }

  TargetRows settle_targets() {
    const data::CsvTable& table = file_->table;
    dataset_.source = table.source();
    dataset_.notes.push_back(
        text("'{}': {} of {}, separated by {}{}{}", table.source(), counted(file_->rows, "row"),
             counted(std::ssize(names_), "column"), Json(std::string(1, table.separator())),
             file_->reading()["decimal"].is_null() || file_->reading()["decimal"].string() == "."
                 ? ""
                 : ", with decimal commas",
             table.header_line() > 1 ? text(", named in line {}", table.header_line()) : ""));
    dataset_.task = targets_.empty() ? Task::regression
                                     : choose_task(targets_, context_.task, is_number_, dataset_.meaning);
    put_positive_class_second();
    if (dataset_.task == Task::classification) {
      dataset_.classes = std::ssize(dataset_.meaning.classes);
      dataset_.classes_origin = text("the column {}", excerpt(targets_[0].name));
    }
    return settle_target_rows(*file_, targets_, *dataset_.task, dataset_.meaning);
  }

  /// A slip of the keys makes a class of its own.
  void warn_of_odd_labels(const std::vector<std::int64_t>& labels) {
    std::vector<std::int64_t> sizes(dataset_.meaning.classes.size());
    for (const std::int64_t label : labels) ++sizes[label];
    std::vector<std::string> lone;
    for (std::size_t label = 0; label < sizes.size(); ++label) {
      if (sizes[label] == 1) lone.push_back(dataset_.meaning.classes[label]);
    }
    if (!labels.empty() && !targets_[0].merged.empty()) {
      file_->warnings.push_back(
          text("'{}': the labels {} are taken for other spellings of the classes; if they are classes of "
               "their own, set data.case_sensitive to true",
               dataset_.source, list_names(targets_[0].merged)));
    }
    if (!lone.empty())
      file_->warnings.push_back(text("'{}': these classes have one row each, and may be misspelt: {}",
                                     dataset_.source, list_names(lone)));
  }

  void split(const std::vector<std::int64_t>& rows) {
    std::vector<std::int64_t> labels;
    if (!dataset_.meaning.classes.empty())
      labels = pack_targets(targets_, rows, Task::classification, {}).to_vector<std::int64_t>();
    warn_of_odd_labels(labels);
    const std::vector<bool> held = split_table(
        options_, *file_, split_by_.empty() ? nullptr : split_by_.data(), rows, labels, context_.generator);
    train_rows_.reserve(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) (held[i] ? held_rows_ : train_rows_).push_back(rows[i]);
    dataset_.train.ids = lines_of(*file_, train_rows_);
    if (!held_rows_.empty()) dataset_.validation = Samples{.ids = lines_of(*file_, held_rows_)};
  }

  std::string describe_target() const {
    const std::vector<std::string>& classes = dataset_.meaning.classes;
    if (!classes.empty())
      return text("the target, with {} classes ({})", classes.size(), list_names(classes));
    return dataset_.task == Task::binary ? "a target, yes or no" : "a target, a number";
  }

  /// Leaves in `inputs_` the columns that became features.
  TableEncoding choose_features() {
    std::vector<FeatureChoice> choices(inputs_.size());
    for_each_in_parallel(std::ssize(inputs_), [&](std::int64_t i) {
      const FeatureOptions options{roles_[inputs_[i].position].kind.has_value(), inputs_.size() == 1,
                                   options_["normalize"].boolean()};
      choices[i] = choose_feature(inputs_[i], train_rows_, options);
    });
    std::vector<std::string> verdicts;
    verdicts.reserve(roles_.size());
    for (const Role& role : roles_) verdicts.push_back("left out: " + role.excuse);
    for (const Column& target : targets_) verdicts[target.position] = describe_target();
    std::vector<Feature> features;
    std::vector<Column> used;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      verdicts[inputs_[i].position] = (choices[i].feature ? "" : "left out: ") + choices[i].verdict;
      if (!choices[i].feature) continue;
      features.push_back(*choices[i].feature);
      used.push_back(std::move(inputs_[i]));
    }
    inputs_ = std::move(used);
    TableEncoding encoding(std::move(features));
    tell(verdicts);
    if (encoding.width() == 0) {
      fail("'{}' has no column to learn from; give one its kind in data.columns\n{}", dataset_.source,
           join(dataset_.notes, "\n"));
    }
    if (encoding.width() > most_inputs) {
      fail(
          "'{}' gives {} inputs, more than the limit of {}; list columns with many categories in data.ignore",
          dataset_.source, encoding.width(), most_inputs);
    }
    dataset_.encoding.slot("columns") = encoding.to_json();
    return encoding;
  }

  /// A line for each column. Of a very wide table, those that are more than plain numbers.
  void tell(const std::vector<std::string>& verdicts) {
    constexpr std::size_t most_lines = 100;
    Json::Object told;
    for (std::size_t i = 0; i < verdicts.size() && told.size() < most_lines; ++i) {
      if (verdicts.size() > most_lines && verdicts[i].starts_with("a number")) continue;
      told.push_back({names_[i], verdicts[i]});
      dataset_.notes.push_back(text("column {}: {}", excerpt(names_[i]), verdicts[i]));
    }
    if (told.size() < verdicts.size()) {
      dataset_.notes.push_back(text("{} more columns; preprocessing.json lists those that are used",
                                    verdicts.size() - told.size()));
    }
    dataset_.encoding.slot("verdicts") = std::move(told);
  }

  void scale_targets(const TableEncoding& encoding) {
    if (targets_.empty()) dataset_.meaning = encoding.meaning();
    if (dataset_.task != Task::regression) return;
    for (const Column& target : targets_) {
      const Statistics seen = statistics_of(target, train_rows_);
      dataset_.meaning.mean.push_back(seen.mean);
      dataset_.meaning.std.push_back(seen.std);
    }
  }

  const Section& options_;
  const DataContext& context_;
  std::optional<CsvFile> file_;
  std::vector<std::string> names_;
  std::vector<Role> roles_;
  bool is_number_ = false;
  std::vector<Column> targets_;
  std::vector<Column> split_by_;
  std::vector<Column> inputs_;
  std::vector<std::int64_t> train_rows_;
  std::vector<std::int64_t> held_rows_;
  Dataset dataset_;
};

}  // namespace

Type csv_type() {
  std::vector<std::string> words = kind_names;
  words.emplace_back("ignore");
  Type type{"csv",
            {schema::required("path", schema::path()),
             {"test_path", schema::path()},
             {"target", schema::one_or_list(schema::string())},
             {"ignore", schema::one_or_list(schema::string(), {})},
             {"columns", schema::map(schema::word(words))},
             {"positive_class", schema::any_of({schema::string(), schema::number()})},
             split_option(),
             {"normalize", schema::boolean(), true}}};
  std::ranges::copy(reading_options(), std::back_inserter(type.options));
  return type;
}

Dataset read_table(const Section& options, const DataContext& context) {
  Dataset dataset = TableReader(options, context).read();
  dataset.encoding.slot("has_targets") = !rebuilds_input(options);
  if (options["test_path"].is_null()) return dataset;
  blame(child_path(options.json_path(), "test_path"), [&] {
    CsvFile file(options["test_path"].string(), options.members(), dataset.encoding["reading"]);
    dataset.test = read_more_rows(file, dataset).samples;
    std::ranges::copy(file.warnings, std::back_inserter(dataset.warnings));
  });
  return dataset;
}

MoreRows read_more_rows(CsvFile& file, const Dataset& trained) {
  const TableEncoding encoding = TableEncoding::from_json(trained.encoding["columns"]);
  std::vector<ColumnRequest> requests = encoding.requests(file);
  const std::size_t inputs = requests.size();
  const bool has_targets = trained.encoding["has_targets"].boolean();
  for (const std::string& name : has_targets ? trained.meaning.names : std::vector<std::string>())
    requests.push_back({file.position_of(name, ", which is the target"),
                        target_kind(trained.task, trained.meaning.names.size(), trained.meaning)});
  std::vector<Column> columns = read_columns(file, requests);
  const std::span<Column> targets = std::span(columns).subspan(inputs);
  const TargetRows usable = settle_target_rows(file, targets, *trained.task, trained.meaning);

  UnseenCounts unseen;
  Samples samples{.input = encoding.pack(columns, usable.rows, unseen), .ids = lines_of(file, usable.rows)};
  if (has_targets) samples.target = pack_targets(targets, usable.rows, *trained.task, trained.meaning);
  warn_of_unseen(encoding, unseen, "'" + file.table.source() + "'", file.warnings);
  Json::Object by_column;
  for (std::size_t i = 0; i < unseen.size(); ++i) {
    if (unseen[i] > 0) by_column.push_back({encoding.features()[i].name, unseen[i]});
  }
  return {samples,
          {{"rows_without_target", usable.without_target},
           {"rows_of_unseen_class", usable.unknown_class},
           {"unseen_categories", by_column}}};
}

void attach_table(Dataset& dataset) {
  const auto encoding =
      std::make_shared<const TableEncoding>(TableEncoding::from_json(dataset.encoding["columns"]));
  dataset.loaded_shape = {encoding->width()};
  dataset.is_normalized = true;
  dataset.load = [encoding](const Tensor& packed) { return encoding->unpack(packed); };
  dataset.describe = [encoding](const Samples& sample) {
    Json::Object cells = encoding->describe(sample.input).object();
    const bool is_taken = std::ranges::count(cells, "line", &Json::Member::key) > 0;
    cells.insert(cells.begin(),
                 {is_taken ? "(line)" : "line", std::to_string(sample.ids.item<std::int64_t>())});
    return Json(cells);
  };
}

}  // namespace reel::experiment
