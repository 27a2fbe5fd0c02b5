#include "reel/data/csv.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <random>

#include "data/fixtures.hpp"
#include "reel/data/cells.hpp"
#include "reel/data/csv_cursor.hpp"
#include "support/errors.hpp"

using namespace reel;

namespace {

/// "a|b/1|2": the names, and then each row.
std::string cells_of(const data::CsvTable& table) {
  std::string all;
  for (std::int64_t row = -1; row < table.size(); ++row) {
    const char* before = row < 0 ? "" : "/";
    for (const std::string& cell : row < 0 ? table.names() : table.row(row))
      all.append(std::exchange(before, "|")).append(cell);
  }
  return all;
}

std::string read(const std::string& bytes, const data::CsvOptions& options = {}) {
  return cells_of(data::CsvTable(bytes, "t.csv", options));
}

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text)
    bytes += {static_cast<char>(is_big_endian ? unit >> 8 : unit),
              static_cast<char>(is_big_endian ? unit : unit >> 8)};
  return bytes;
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  const std::string forms[] = {
      "city,n\nZürich,1\nBern,2\n",
      "city,n\r\nZürich,1\rBern,2",
      "city;n\nZürich;1\nBern;2\n",
      "city\tn\nZürich\t1\nBern\t2\n",
      "city|n\nZürich|1\nBern|2\n",
      "sep=;\r\ncity;n\r\nZürich;1\r\nBern;2\r\n",
      "\ufeff\"city\",\"n\"\n\"Zürich\",\"1\"\n\"Bern\",\"2\"\n",
      "city,n\nZ\xFCrich,1\nBern,2\n",
      utf16(u"\ufeffcity\tn\r\nZürich\t1\r\nBern\t2\r\n", false),
      utf16(u"city,n\nZürich,1\nBern,2\n", true),
      " city , n\u00a0\n Zürich, \"1\" \nBern\t,2 \n",
      "Cities\n\ncity,n\nZürich,1\n\n  \n,\nBern,2\n,\n\n",
      "Cities,,\n,,\ncity,n,\nZürich,1,\nBern,2,\n",
      "Cities, by size\n\ncity;n\nZürich;1\nBern;2\n",
  };
  for (const std::string& form : forms) {
    INFO(form);
    CHECK_EQ(read(form), "city|n/Zürich|1/Bern|2");
  }
  CHECK_EQ(read("Exported,today,\nSize,,Place\nw,h,city\n1,2,Bern\n"), "w|h|city/1|2|Bern");
  CHECK_EQ(read("a;b\n1,5;2,5\n3,5;4,5\n"), "a|b/1,5|2,5/3,5|4,5");
  CHECK_EQ(read("a,tags\n1,x|y\n2,z|w\n"), "a|tags/1|x|y/2|z|w");
  CHECK_EQ(read("x\n1\n2\n"), "x/1/2");
}

TEST_CASE("quotes hold separators, quotes and line ends, and rows keep their lines") {
  const data::CsvTable table(
      "a,b\r\n\"x, \"\"y\"\"\",\"two\r\nlines\"\r\n\r\n\"\",5\" pipe\r\n\"Big\" Joe,\" \"\r\n", "t.csv");
  CHECK_EQ(cells_of(table), "a|b/x, \"y\"|two\r\nlines/|5\" pipe/\"Big\" Joe| ");
  CHECK_EQ(table.line(1), 5);
  CHECK_EQ(table.place(2, 1), "'t.csv', line 6, column 2 (b)");
}

TEST_CASE("every column has a name of its own") {
  CHECK_EQ(read(",a,a,a.1,\n0,1,2,3,4\n"), "column 1|a|a.1|a.1.1|column 5/0|1|2|3|4");
  CHECK_EQ(read("1,2\n3,4\n", {.header = 0}), "column 1|column 2/1|2/3|4");
  CHECK_EQ(read("Title\n1,,\n2,3,4\n5,6,7\n", {.header = 0}), "column 1|column 2|column 3/1||/2|3|4/5|6|7");
  CHECK_EQ(read("x,y\na,b\n1,2\n", {.header = 2}), "a|b/1|2");
}

TEST_CASE("a bad table is refused with its place") {
  CHECK_REFUSED(read("a,b,c\n1,2,3\n4,5\n6,7,8\n"), "'t.csv', line 3, column 3 (c)", "2 cells");
  CHECK_REFUSED(read("a,b\n1,2\n3,4,5\n6,7\n"), "line 3, column 3", "quotes");
  CHECK_REFUSED(read("a,b\n1,2,3\n4,5,6\n7,8,9\n"), "line 2, column 3");
  CHECK_REFUSED(read("a,b\n1,\"2\n3,4\n"), "line 2, column 2", "never closed");
  CHECK_REFUSED(read("a,b\n1,\"2\n3,4\" x\n"), "line 2, column 2", "not closed");
  CHECK_REFUSED(read("a,b;c\nx,y;z\n", {.option_prefix = "data."}), "data.separator");
  CHECK_EQ(read("a,b;c\nx,y;z\n", {.separator = ';'}), "a,b|c/x,y|z");
  CHECK_REFUSED(read(" \n,,\n"), "is empty");
  CHECK_REFUSED(read("PK\3\4..."), "workbook");
  CHECK_REFUSED(read("ä,ö\n\xFC,1\n"), "line 2", "one encoding");
  CHECK_REFUSED(read("a" + std::string(200'000, ',')), "100,000 columns");
  CHECK_REFUSED(data::read_csv("no/such.csv"), "no/such.csv", "cannot be read");
}

TEST_CASE("a mapped file reads like a copied one") {
  const test::TempFolder folder;
  const std::string filler(9 << 20, 'x');
  const std::string text = "\ufeffa,b\n" + filler + ",ü\n1,2";
  const std::string whole_pages = text + std::string((10 << 20) - text.size(), '0');
  for (const std::string& bytes : {text, whole_pages, "a,b\n" + filler + ",\xFC\n1,2"}) {
    const auto file = folder.write("t.csv", bytes);
    const data::CsvTable mapped = data::read_csv(file, {.memory_map = true});
    CHECK_EQ(mapped.row(0)[1], "ü");
    CHECK((cells_of(mapped) == cells_of(data::read_csv(file))));
  }
}

TEST_CASE("numbers are read as people write them, whatever the locale") {
  const test::DecimalCommaLocale locale;
  const auto number = [](const char* cell, char decimal) {
    return data::parse_number(cell, decimal).value().value;
  };
  for (const char* cell : {"-1234.5", "-1,234.5", "-1 234.5", "-1'234.5", "-1.2345E+03", "(1,234.50)",
                           "1234.5-", "−1234.5", "-$1,234.50", "$(1234.5)", "-1234.5 kg"})
    CHECK_MESSAGE(number(cell, '.') == -1234.5, std::string(cell));
  for (const char* cell : {"1234,5", "1.234,5", "1\u00a0234,5", "+1,2345e3", "1.234,50 €"})
    CHECK_MESSAGE(number(cell, ',') == 1234.5, std::string(cell));
  CHECK_EQ(number("1,23,456", '.'), 123456);
  CHECK_EQ(data::parse_number("12.5%", '.')->unit, "%");
  CHECK(std::isinf(number("1e999", '.')));
  CHECK_EQ(number("1e-999", '.'), 0);
  for (const char* cell :
       {"", "-", ".", "nan", "1,5", "0,123", "1,2345", "1.2.3", "0x10", "1 2", "about 5", "4+", "2024-01-02"})
    CHECK_MESSAGE(!data::parse_number(cell, '.'), std::string(cell));
  CHECK_FALSE(data::parse_number("1.5", ','));
}

TEST_CASE("the cursor's numbers have the bits of from_chars") {
  std::mt19937_64 random(1);
  std::vector<std::string> cells = {"9007199254740993",
                                    "9007199254740993.001",
                                    "0.5e1",
                                    "-0.0",
                                    "1e22",
                                    "1e-27",
                                    "9999999999999999999",
                                    "5.",
                                    ".5"};
  while (cells.size() < 30'000) {
    std::string cell = std::to_string(random()) + std::to_string(random());
    cell.resize(1 + random() % 21);
    cell.insert(random() % (cell.size() + 1), 1, '.');
    if (random() % 3 == 0) cell += "e" + std::to_string(static_cast<int>(random() % 60) - 30);
    cells.push_back(random() % 2 == 0 ? cell : "-" + cell);
  }
  std::string first_wrong;
  for (const std::string& cell : cells) {
    double want = 0;
    double got = 0;
    std::from_chars(cell.data(), cell.data() + cell.size(), want);
    const std::string line = cell + ",12345678\n";
    data::CsvCursor cursor(line, ',');
    const bool agrees = cursor.take_number('.', got) &&
                        std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(want);
    if (first_wrong.empty() && (!agrees || cursor.offset() != cell.size() + 1)) first_wrong = cell;
  }
  CHECK_EQ(first_wrong, "");
}

TEST_CASE("dates become days since 1970") {
  using enum data::DateOrder;
  constexpr double day = 19753;  // the 31st of January 2024
  for (const char* cell : {"2024-01-31", "2024/1/31", "31.01.2024", "31/01/24", "31 Jan 2024", "31-jan-24",
                           "Wednesday, January 31, 2024"})
    CHECK_MESSAGE(data::parse_date(cell, day_first) == day, std::string(cell));
  for (const char* cell : {"2024-01-31T18:00", "2024-01-31 18:00:00.000Z", "1/31/2024 6:00 PM",
                           "2024-01-31T19:30:00+01:30", "01.31.2024, 13:00 -0500"})
    CHECK_MESSAGE(data::parse_date(cell, month_first) == day + 0.75, std::string(cell));
  CHECK_EQ(data::parse_date("01/02/2024", day_first), day + 1);
  CHECK_EQ(data::parse_date("01/02/2024", month_first), day - 29);
  CHECK_EQ(data::parse_date("24-02-01", year_first), day + 1);
  for (const char* month : {"2024-02", "02/2024", "Feb-24", "Feb 2024"})
    CHECK_EQ(data::parse_date(month, day_first), day + 1);
  CHECK_EQ(data::parse_date("12:00 AM", day_first), 0);
  for (const char* cell :
       {"", "2023-02-29", "1/31/2024", "2024-01-31 25:00", "1.2.10", "10-20", "May", "2024"})
    CHECK_MESSAGE(!data::parse_date(cell, day_first), std::string(cell));
}
