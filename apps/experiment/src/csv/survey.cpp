#include "csv/survey.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>

#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// What cells say of two ways to read them: with a decimal point or comma, or with the day or month first.
struct Votes {
  /// The cells that only one of the ways can read.
  std::array<std::int64_t, 2> only = {};
  /// The first row whose cell has another value in each.
  std::optional<std::int64_t> ambiguous = {};

  void add(std::optional<double> first, std::optional<double> second, std::int64_t row) {
    if (first.has_value() != second.has_value()) ++only[first ? 0 : 1];
    if (first && second && *first != *second && !ambiguous) ambiguous = row;
  }
  std::optional<int> majority() const {
    return only[0] + only[1] == 0 ? std::nullopt : std::optional(only[1] > only[0] ? 1 : 0);
  }
  std::optional<int> unanimous() const { return only[0] > 0 && only[1] > 0 ? std::nullopt : majority(); }
};

/// What the cells of one column look like.
class Survey {
 public:
  void add(std::string_view cell, std::int64_t row) {
    if (MissingCells::means_none(cell)) {
      ++nones_;
    } else if (add_number(cell, row) || add_date(cell, row)) {
      if (std::ssize(different_values_) <= few) different_values_.emplace(cell);
    } else {
      if (texts_++ == 0) first_text = row;
      wordy_ += cell.find(' ') != std::string_view::npos ? 1 : 0;
      if (different_texts_.size() <= most_usual_categories) different_texts_.insert(folded(cell));
    }
  }

  bool is_empty() const { return plain_ + with_unit_ + dates_ + texts_ + nones_ == 0; }
  bool is_wordy() const { return 2 * wordy_ > texts_; }
  bool is_too_varied() const { return different_texts_.size() > most_usual_categories; }
  std::string unit() const { return with_unit_ > plain_ ? unit_ : ""; }

  bool needs_unit() const {
    constexpr std::string_view currencies[] = {"$", "€", "£", "¥", "₹"};
    return with_unit_ > 0 && std::ranges::count(currencies, unit_) == 0;
  }
  bool has_unit() const { return with_unit_ > 0; }
  bool is_mostly_values() const { return texts_ > 0 && std::max(plain_ + with_unit_, dates_) > texts_; }

  /// A few words among values are mistakes, to be reported. Many make a column of codes, such as 1, 2 and 3+.
  ColumnKind kind() const {
    const std::int64_t numbers = plain_ + (with_unit_ > plain_ ? with_unit_ : 0);
    const std::int64_t values = std::max(numbers, dates_);
    const std::int64_t others = plain_ + with_unit_ + dates_ + texts_ - values;
    const bool has_few_others = others <= values && others <= std::max(few, (values + others) / 10);
    const bool has_fillers = std::ssize(different_values_) > few &&
                             (with_unit_ == 0 || texts_ < with_unit_) && std::ssize(different_texts_) <= few;
    if (!has_few_others && !has_fillers) return ColumnKind::category;
    return dates_ > numbers ? ColumnKind::date : ColumnKind::number;
  }

  Votes decimal;
  Votes date_order;
  /// Whether a number such as 1,234 was seen, where 1.234 would be the plain one.
  bool has_comma = false;
  bool has_whole = false;
  /// Of a date such as 24-09-29, until one comes that cannot have its year first.
  std::optional<std::int64_t> may_be_year_first;
  std::int64_t first_text = 0;

 private:
  static constexpr std::int64_t few = 5;

  bool add_number(std::string_view cell, std::int64_t row) {
    const auto by_point = data::parse_number(cell, '.');
    const auto by_comma = data::parse_number(cell, ',');
    if (!by_point && !by_comma) return false;
    const std::string_view unit = (by_point ? by_point : by_comma)->unit;
    if (unit_.empty()) unit_ = unit;
    if (!unit.empty() && unit != unit_) return false;  // as the seats 1A and 2B are
    ++(unit.empty() ? plain_ : with_unit_);
    decimal.add(by_point ? std::optional(by_point->value) : std::nullopt,
                by_comma ? std::optional(by_comma->value) : std::nullopt, row);
    has_comma = has_comma || cell.find(',') != std::string_view::npos;
    has_whole = has_whole || cell.find('.') == std::string_view::npos;
    return true;
  }

  bool add_date(std::string_view cell, std::int64_t row) {
    const auto day_first = data::parse_date(cell, data::DateOrder::day_first);
    const auto month_first = data::parse_date(cell, data::DateOrder::month_first);
    const auto year_first = data::parse_date(cell, data::DateOrder::year_first);
    if (!day_first && !month_first && !year_first) return false;
    const bool is_day_first_by_custom = day_first && day_first != month_first && cell.find('.') <= 2;
    if (is_day_first_by_custom) {
      ++date_order.only[0];
    } else {
      date_order.add(day_first, month_first, row);
    }
    // With slashes or dots, a year of two digits hardly ever comes first.
    const bool suits_year_first =
        year_first && year_first != day_first && (cell[2] == '-' || (!day_first && !month_first));
    if (dates_ == 0 && suits_year_first) may_be_year_first = row;
    if (!year_first) may_be_year_first.reset();
    ++dates_;
    return true;
  }

  std::int64_t plain_ = 0;
  std::int64_t with_unit_ = 0;
  std::int64_t dates_ = 0;
  std::int64_t texts_ = 0;
  std::int64_t wordy_ = 0;
  std::int64_t nones_ = 0;
  std::string unit_;
  std::unordered_set<std::string> different_values_;
  std::unordered_set<std::string> different_texts_;
};

class Surveyor {
 public:
  Surveyor(CsvFile& file, const std::vector<ColumnRequest>& requests)
      : file_(file), requests_(requests), surveys_(requests.size()) {}

  std::vector<Column> run(bool is_thorough) {
    constexpr std::int64_t cells_sampled = 1'000'000;
    const auto sampled = std::clamp<std::int64_t>(cells_sampled / std::ssize(file_.table.names()), 64, 4096);
    std::vector<std::size_t> open(requests_.size());
    std::iota(open.begin(), open.end(), 0);
    look_at(open, std::min(sampled, file_.rows));
    std::erase_if(open, [&](std::size_t i) {
      return !surveys_[i].is_empty() && !is_ambiguous(i) && !(is_thorough && is_unsure(i));
    });
    if (!open.empty() && sampled < file_.rows) look_at(open, file_.rows);

    std::vector<Column> columns;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      if (is_ambiguous(i)) refuse(i);
      const Survey& survey = surveys_[i];
      const ColumnRequest& request = requests_[i];
      columns.push_back(
          {.name = file_.table.names()[request.position],
           .position = request.position,
           .kind = kind_of(i),
           .decimal = decimal_of(i).value_or('.'),
           .date_order = order_of(i).value_or(data::DateOrder::day_first),
           .unit = request.unit.value_or(survey.unit()),
           .needs_unit = survey.needs_unit(),
           .is_unsure = !is_thorough && sampled < file_.rows && is_unsure(i),
           .is_wordy = survey.is_wordy(),
           .is_skipped = request.may_skip && kind_of(i) == ColumnKind::category && survey.is_too_varied()});
      warn_of(i, columns.back());
    }
    return columns;
  }

 private:
  void look_at(const std::vector<std::size_t>& chosen, std::int64_t count) {
    for (const std::size_t i : chosen) surveys_[i] = {};
    data::CsvRow split;
    for (std::int64_t n = 0; n < count; ++n) {
      const std::int64_t row = n * file_.rows / count;
      file_.table.read_row(row, split);
      for (const std::size_t i : chosen) {
        const std::string_view cell = data::trim(split.cells[requests_[i].position]);
        if (!file_.missing.has(cell)) surveys_[i].add(cell, row);
      }
    }
    Votes decimal;
    Votes order;
    for (std::size_t i = 0; i < surveys_.size(); ++i) {
      const bool is_date = kind_of(i) == ColumnKind::date;
      const std::optional<int> vote = (is_date ? surveys_[i].date_order : surveys_[i].decimal).majority();
      if (vote && kind_of(i) != ColumnKind::category) ++(is_date ? order : decimal).only[*vote];
    }
    if (decimal.majority()) file_.shown.decimal = as_decimal(decimal.unanimous());
    if (order.majority()) file_.shown.date_order = as_order(order.unanimous());
  }

  static std::optional<char> as_decimal(std::optional<int> way) {
    return way ? std::optional(*way == 0 ? '.' : ',') : std::nullopt;
  }
  static std::optional<data::DateOrder> as_order(std::optional<int> way) {
    return way ? std::optional(static_cast<data::DateOrder>(*way)) : std::nullopt;
  }

  ColumnKind kind_of(std::size_t i) const { return requests_[i].kind.value_or(surveys_[i].kind()); }

  // The user's word counts most, then the column's own cells, and then the other columns.
  std::optional<char> decimal_of(std::size_t i) const {
    if (file_.stated.decimal) return file_.stated.decimal;
    if (const auto own = as_decimal(surveys_[i].decimal.majority())) return own;
    if (file_.shown.decimal) return file_.shown.decimal;
    // Numbers such as 818 beside 5.818 speak for thousands, except between commas.
    const bool is_uneven = surveys_[i].has_whole && file_.table.separator() != ',';
    const bool is_plain = !surveys_[i].has_comma && !file_.may_group_with_points && !is_uneven;
    return is_plain ? std::optional('.') : std::nullopt;
  }
  std::optional<data::DateOrder> order_of(std::size_t i) const {
    if (file_.stated.date_order) return file_.stated.date_order;
    if (surveys_[i].may_be_year_first && trained_order_) return trained_order_;
    const auto own = as_order(surveys_[i].date_order.majority());
    return own ? own : file_.shown.date_order;
  }

  bool is_ambiguous(std::size_t i) const {
    if (kind_of(i) == ColumnKind::number) return surveys_[i].decimal.ambiguous && !decimal_of(i);
    if (kind_of(i) != ColumnKind::date) return false;
    return (surveys_[i].date_order.ambiguous && !order_of(i)) ||
           (surveys_[i].may_be_year_first && !file_.stated.date_order && !trained_order_);
  }

  bool is_unsure(std::size_t i) const {
    if (kind_of(i) != ColumnKind::number) return kind_of(i) == ColumnKind::date && !order_of(i);
    return !file_.stated.decimal && !file_.shown.decimal && !surveys_[i].decimal.majority() &&
           !surveys_[i].decimal.ambiguous;
  }

  void warn_of(std::size_t i, const Column& column) {
    const Survey& survey = surveys_[i];
    if (!requests_[i].kind && column.kind == ColumnKind::category && survey.is_mostly_values()) {
      file_.warnings.push_back(
          text("{}: {} is text among numbers or dates, as many cells are, so the column is read as text; "
               "to have them reported, set data.columns.{} to number or date",
               file_.table.place(survey.first_text, column.position),
               excerpt(file_.table.row(survey.first_text)[column.position]), column.name));
    }
    if (!column.unit.empty() && !survey.has_unit() && !survey.is_empty()) {
      file_.warnings.push_back(
          text("'{}': the column {} has no unit, and is taken to be in {}, as in training",
               file_.table.source(), excerpt(column.name), column.unit));
    }
  }

  [[noreturn]] void refuse(std::size_t i) const {
    const bool is_date = kind_of(i) == ColumnKind::date;
    const std::optional<std::int64_t> doubt =
        (is_date ? surveys_[i].date_order : surveys_[i].decimal).ambiguous;
    const std::int64_t row = doubt ? *doubt : *surveys_[i].may_be_year_first;
    const std::size_t position = requests_[i].position;
    fail("{}: {} is ambiguous, and no other cell tells {}", file_.table.place(row, position),
         excerpt(file_.table.row(row)[position]),
         is_date ? "what comes first; set data.date_order to day_first, month_first or year_first"
                 : R"(a decimal mark from a thousands separator; set data.decimal to "." or ",")");
  }

  CsvFile& file_;
  const std::vector<ColumnRequest>& requests_;
  std::vector<Survey> surveys_;
  const std::optional<data::DateOrder> trained_order_ = file_.shown.date_order;
};

}  // namespace

std::vector<Column> survey_columns(CsvFile& file, const std::vector<ColumnRequest>& requests,
                                   bool is_thorough) {
  return Surveyor(file, requests).run(is_thorough);
}

}  // namespace reel::experiment
