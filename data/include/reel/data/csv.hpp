#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Tables of text, as people and spreadsheets save them. docs/tables.md lists the forms and the limits.

namespace reel::data {

/// A table with more columns is refused.
inline constexpr std::int64_t max_csv_columns = 100'000;

/// How to read a CSV file.
struct CsvOptions {
  /// When left out, a `sep=` line or the contents decide among comma, semicolon, tab and pipe.
  std::optional<char> separator = {};
  /// The line of the columns' names, counted from 1, or 0 for none. When left out, title rows are passed.
  std::optional<std::int64_t> header = {};
  /// Whether a large file may be mapped rather than copied, which is faster. Should the file shrink while the
  /// table lives, the process gets SIGBUS.
  bool memory_map = false;
  /// What messages put before the name of one of these options.
  std::string option_prefix = {};
};

/// The cells of one row. They last until it is filled again, or its table goes.
struct CsvRow {
  std::vector<std::string_view> cells;
  /// Holds those that had doubled quotes.
  std::forward_list<std::string> unescaped;
};

/// A CSV file in memory. Its rows are split when they are read, and threads may read them at once.
class CsvTable {
 public:
  /// Takes a file's bytes, and what messages call the file.
  CsvTable(std::string bytes, std::string source, const CsvOptions& options = {});

  /// All differ: a column without one is "column 3", and a second "a" is "a.1".
  const std::vector<std::string>& names() const { return names_; }
  /// The rows below the names that are not blank.
  std::int64_t size() const { return std::ssize(rows_); }
  /// The blank ones between those.
  std::int64_t blank_rows() const { return blank_rows_; }
  /// A cell for each name, in UTF-8. Throws Error for a ragged row.
  std::vector<std::string> row(std::int64_t index) const;
  /// The same without copies.
  void read_row(std::int64_t index, CsvRow& row) const;
  /// The text from a row's start to the end of the file.
  std::string_view text_from(std::int64_t index) const { return text_.substr(rows_.at(index).offset); }

  /// Where a row starts in the file, counted from 1.
  std::int64_t line(std::int64_t index) const { return rows_.at(index).line; }
  /// That of the names; 0 without any.
  std::int64_t header_line() const { return header_line_; }
  /// The character between its cells.
  char separator() const { return separator_; }
  /// The guess for a file that is neither UTF-8 nor UTF-16.
  bool is_windows_1252() const { return is_windows_1252_; }
  /// What messages call it.
  const std::string& source() const { return source_; }
  /// "'a.csv', line 7, column 2 (price)", for a message.
  std::string place(std::int64_t index, std::size_t column) const;

 private:
  struct Start {
    std::size_t offset;
    std::int64_t line;
  };

  friend CsvTable read_csv(const std::filesystem::path& path, const CsvOptions& options);

  explicit CsvTable(std::string source) : source_(std::move(source)) {}
  void decode(std::string bytes);
  void read_layout(const CsvOptions& options);
  void find_rows(Start from);
  void name_columns(const CsvRow& header);

  std::shared_ptr<const void> owner_;
  /// A zero byte follows it.
  std::string_view text_;
  std::string source_;
  char separator_ = ',';
  bool is_windows_1252_ = false;
  std::int64_t header_line_ = 0;
  std::string header_hint_;
  std::int64_t blank_rows_ = 0;
  std::vector<std::string> names_;
  std::vector<Start> rows_;
};

/// Reads a file or a pipe.
CsvTable read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

}  // namespace reel::data
