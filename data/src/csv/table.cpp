#include <algorithm>
#include <unordered_map>
#include <utility>

#include "csv/layout.hpp"
#include "csv/records.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/cells.hpp"
#include "reel/data/csv.hpp"
#include "reel/data/text_file.hpp"
#include "text/mapped_text.hpp"

namespace reel::data {
namespace {

constexpr std::size_t largest_file = std::size_t{16} << 30U;

void refuse_other_formats(std::string_view bytes) {
  constexpr std::pair<std::string_view, const char*> formats[] = {{"PK\3\4", "a workbook or a zip archive"},
                                                                  {"\xD0\xCF\x11\xE0", "a workbook"},
                                                                  {"\x1F\x8B", "gzipped"},
                                                                  {"PAR1\x15", "a Parquet file"},
                                                                  {"\x93NUMPY", "a NumPy file"},
                                                                  {"\x89PNG", "an image"},
                                                                  {"\xFF\xD8\xFF", "an image"}};
  for (const auto& [magic, format] : formats) {
    if (bytes.starts_with(magic)) fail("is {}, not a table of text; give a plain CSV file", format);
  }
}

/// Excel's first line: sep=; perhaps in quotes, and perhaps padded like any row.
std::optional<char> stated_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP=")) || line[4] == '"') return {};
  const char padding[] = {line[4], '"', ' ', 0};
  return line.find_first_not_of(padding, 5) == line.npos ? std::optional(line[4]) : std::nullopt;
}

/// The next place of one character. It is searched for again only when the reader has passed it.
class Next {
 public:
  Next(std::string_view text, char wanted) : text_(text), wanted_(wanted) {}
  /// `end` if there is none before it.
  std::size_t from(std::size_t offset, std::size_t end) {
    // Only a little way ahead, so that the searches for several characters share the cache.
    constexpr std::size_t reach = 16384;
    if (at_ < offset) at_ = offset;
    while (at_ < end && text_[at_] != wanted_) {
      const std::string_view ahead = text_.substr(at_, reach);
      at_ += std::min(ahead.find(wanted_), ahead.size());
    }
    return std::min(at_, end);
  }

 private:
  std::string_view text_;
  char wanted_;
  std::size_t at_ = 0;
};

std::size_t split_or_fail(std::string_view text, std::size_t offset, char separator, CsvRow& row) {
  const RecordEnd end = split_record(text, offset, separator, row);
  if (end.fault)
    fail("has a cell in line {}, column {}, that {}", line_at(text, end.offset), row.cells.size() + 1,
         end.fault);
  return end.offset;
}

}  // namespace

CsvTable::CsvTable(std::string bytes, std::string source, const CsvOptions& options)
    : source_(std::move(source)) {
  try {
    decode(std::move(bytes));
    read_layout(options);
  } catch (const Error& error) {
    fail("'{}' {}", source_, error.what());
  }
}

void CsvTable::decode(std::string bytes) {
  refuse_other_formats(bytes);
  const auto decoded = std::make_shared<const DecodedText>(decode_text(std::move(bytes)));
  owner_ = decoded;
  text_ = decoded->utf8;
  is_windows_1252_ = decoded->is_windows_1252;
}

void CsvTable::read_layout(const CsvOptions& options) {
  const std::string_view all = text_;
  const auto next_line = [&](std::size_t at) { return after_line_end(all, all.find_first_of("\r\n", at)); };
  const std::optional<char> stated = stated_separator(all.substr(0, all.find_first_of("\r\n")));
  std::size_t start = stated ? next_line(0) : 0;
  if (options.header.value_or(0) > 0) {
    start = 0;
    for (std::int64_t line = 1; line < *options.header && start < all.size(); ++line)
      start = next_line(start);
  }
  const std::optional<char> given = options.separator ? options.separator : stated;
  separator_ = given ? *given : guess_separator(all.substr(start), options.option_prefix + "separator");
  if (std::string_view(";,|\t :~^#!/").find(separator_) == std::string_view::npos)
    fail("cannot be split at that character; set {}separator to a tab, a space or one of ,;|:~^#!/",
         options.option_prefix);
  if (options.header.value_or(0) <= 0)
    start += (options.header ? find_first_row : find_header)(all.substr(start), separator_);

  CsvRow header;
  const std::size_t end = split_or_fail(all, start, separator_, header);
  if (count_filled(header) == 0 && options.header.value_or(0) > 0)
    fail("has no names in line {}; change {}header", *options.header, options.option_prefix);
  if (count_filled(header) == 0) fail("is empty");
  if (options.header == 0) {
    std::ranges::fill(header.cells, "");
  } else {
    header_line_ = line_at(all, start);
    header_hint_ =
        text("; if the names are not in line {}, set {}header", header_line_, options.option_prefix);
    start = end;
  }
  find_rows({start, line_at(all, start)});
  name_columns(header);
}

void CsvTable::find_rows(Start from) {
  const std::string_view all = text_;
  Next line_feed(all, '\n');
  Next carriage_return(all, '\r');
  Next quote(all, '"');
  CsvRow row;
  std::int64_t blanks = 0;
  while (from.offset < all.size()) {
    const std::size_t line_end = carriage_return.from(from.offset, line_feed.from(from.offset, all.size()));
    Start next{after_line_end(all, line_end), from.line + 1};
    const char first = all[from.offset];
    // Most rows are one line and plainly not blank, which is known without splitting them.
    bool is_filled =
        first > ' ' && first < '\x7F' && first != separator_ && quote.from(from.offset, line_end) == line_end;
    if (!is_filled) {
      const std::size_t end = split_or_fail(all, from.offset, separator_, row);
      if (end > next.offset)
        next = {end, next.line + line_at(all.substr(next.offset), end - next.offset) - 1};
      is_filled = count_filled(row) > 0;
    }
    if (is_filled) {
      if (!rows_.empty()) blank_rows_ += blanks;
      rows_.push_back(from);
    }
    blanks = is_filled ? 0 : blanks + 1;
    from = next;
  }
}

void CsvTable::name_columns(const CsvRow& header) {
  // Last columns without a name count only if they hold something.
  std::size_t width = header.cells.size();
  while (width > 0 && trim(header.cells[width - 1]).empty()) --width;
  CsvRow row;
  for (std::size_t index = 0; index < rows_.size() && width < header.cells.size(); ++index) {
    split_or_fail(text_, rows_[index].offset, separator_, row);
    for (std::size_t i = width; i < std::min(row.cells.size(), header.cells.size()); ++i) {
      if (!trim(row.cells[i]).empty()) width = i + 1;
    }
  }
  if (width > max_csv_columns) fail("has more than the limit of {} columns", max_csv_columns);
  std::unordered_map<std::string, int> repeats;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string_view written = trim(header.cells[i]);
    const std::string stem = written.empty() ? text("column {}", i + 1) : std::string(written);
    std::string name = stem;
    while (!repeats.try_emplace(name).second) name = text("{}.{}", stem, ++repeats[stem]);
    names_.push_back(std::move(name));
  }
}

void CsvTable::read_row(std::int64_t index, CsvRow& row) const {
  if (index < 0 || index >= size())
    fail("'{}' has {} rows, counted from 0, and no row {}", source_, size(), index);
  const RecordEnd end = split_record(text_, rows_[index].offset, separator_, row);
  if (end.fault) fail("{}: the cell {}", place(index, row.cells.size()), end.fault);
  while (row.cells.size() > names_.size() && trim(row.cells.back()).empty()) row.cells.pop_back();
  if (row.cells.size() == names_.size()) return;
  fail("{}: the row has {} cell{}, but the table has {} columns; {}{}",
       place(index, std::min(row.cells.size(), names_.size())), row.cells.size(),
       row.cells.size() == 1 ? "" : "s", names_.size(),
       row.cells.size() < names_.size() ? "complete the row, or remove it"
                                        : "put quotes around a cell that holds the separator",
       index < 3 ? header_hint_ : "");
}

std::vector<std::string> CsvTable::row(std::int64_t index) const {
  CsvRow split;
  read_row(index, split);
  return {split.cells.begin(), split.cells.end()};
}

std::string CsvTable::place(std::int64_t index, std::size_t column) const {
  return text("'{}', line {}, column {}{}", source_, line(index), column + 1,
              column < names_.size() ? text(" ({:.60})", names_[column]) : "");
}

CsvTable read_csv(const std::filesystem::path& path, const CsvOptions& options) {
  CsvTable table(path.string());
  try {
    if (const std::optional<MappedText> mapped =
            options.memory_map ? map_utf8(path, largest_file) : std::nullopt) {
      table.owner_ = mapped->mapping;
      table.text_ = mapped->utf8;
    } else {
      table.decode(read_bytes(path, largest_file));
    }
    table.read_layout(options);
  } catch (const Error& error) {
    fail("'{}' {}", path.string(), error.what());
  }
  return table;
}

}  // namespace reel::data
