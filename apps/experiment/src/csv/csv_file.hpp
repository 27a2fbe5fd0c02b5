#pragma once

#include <bitset>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "csv/names.hpp"
#include "reel/data/cells.hpp"
#include "reel/data/csv.hpp"
#include "reel/experiment/schema.hpp"

namespace reel::experiment {

/// The keys of `data` that say how a file is written.
std::vector<Option> reading_options();

/// The cells that stand for no value.
class MissingCells {
 public:
  /// From the keys `missing` and `not_missing`.
  explicit MissingCells(const Json& reading);

  /// For a trimmed cell.
  bool has(std::string_view cell) const {
    return cell.empty() || (first_bytes_[static_cast<unsigned char>(cell[0])] && has_word(cell));
  }
  /// For a cell that is no number, in a column of numbers or dates, where "None" is no category.
  static bool means_none(std::string_view cell) { return cell == "None" || cell == "NaT"; }
  /// Such as -999, however it is written.
  bool has(double number) const;
  bool has_numbers() const { return !numbers_.empty(); }

 private:
  bool has_word(std::string_view cell) const;

  std::vector<std::string> words_;
  std::vector<double> numbers_;
  std::bitset<256> first_bytes_;
};

/// What holds for a file's numbers and dates, where they leave it open.
struct Habits {
  std::optional<char> decimal = {};
  std::optional<data::DateOrder> date_order = {};

  /// From the keys `decimal` and `date_order`.
  static Habits from_json(const Json& reading);
};

/// A table, opened as the reading options say.
struct CsvFile {
  /// `as_trained` is the `reading()` of the file that a model was trained on, or null.
  CsvFile(const std::filesystem::path& path, const Json& reading, const Json& as_trained = {});

  /// Throws Error, with a list of the columns, if there is none of that name.
  std::size_t position_of(const std::string& name, std::string_view remedy = "") const;
  /// What was stated or found, in the keys of `reading_options`.
  Json reading() const;

  data::CsvTable table;
  /// Without a last row of totals.
  std::int64_t rows;
  NameFinder columns;
  /// The keys that say what cells mean, as stated or as in training.
  Json meanings;
  MissingCells missing;
  bool is_case_sensitive;
  /// By the user.
  Habits stated;
  /// By the training file, and then by this one's own cells.
  Habits shown;
  /// Whether it may come from where 1.234 is a thousand and more, as semicolons do.
  bool may_group_with_points = false;
  std::vector<std::string> warnings;
};

}  // namespace reel::experiment
