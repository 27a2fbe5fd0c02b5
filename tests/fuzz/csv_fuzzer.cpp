// A CSV file is refused, or gives whole rows and then finite inputs. Both ways to read a number agree.

#include <sys/mman.h>
#include <unistd.h>

#include <bit>

#include "csv/table_data.hpp"
#include "reading.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/data/csv_cursor.hpp"
#include "reel/kernels/runtime.hpp"

namespace {

using namespace reel;
using namespace reel::experiment;

void check_row(const data::CsvTable& table, std::int64_t index) {
  const std::vector<std::string> cells = table.row(index);
  fuzz::require(cells.size() == table.names().size());
  for (const char decimal : {'.', ','}) {
    data::CsvCursor cursor(table.text_from(index), table.separator());
    data::CsvRow room;
    for (const std::string& cell : cells) {
      double fast = 0;
      if (!cursor.take_number(decimal, fast)) {
        fuzz::require(cursor.take_cell(room) == cell);
        continue;
      }
      const std::optional<data::WrittenNumber> slow = data::parse_number(cell, decimal);
      fuzz::require(slow && std::bit_cast<std::uint64_t>(slow->value) == std::bit_cast<std::uint64_t>(fast));
    }
  }
}

std::string file_of(const std::string& bytes) {
  static const int descriptor = ::memfd_create("table", 0);
  fuzz::require(::ftruncate(descriptor, 0) == 0 &&
                ::pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

/// The file's size chooses among the ways to split it.
void check_inputs(const std::string& bytes, const std::vector<std::string>& names) {
  const std::string path = file_of(bytes);
  const Json splits[] = {
      {}, Json::Object{{"time", names[0]}}, Json::Object{{"group", names[0]}}, Json::Object{{"folds", 2}}};
  Json values = Json::Object{{"path", path},
                             {"test_path", path},
                             {"target", Json::List{names.back()}},
                             {"split", splits[bytes.size() % 4]},
                             {"normalize", true},
                             {"validation_fraction", 0.3}};
  Generator generator;
  const Dataset dataset = read_table(Section(values, "data"), {generator});
  fuzz::require(isfinite(dataset.loaded(dataset.train).input).all().item<bool>());
  dataset.describe(dataset.train.take(zeros({1}, {.dtype = int64})));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t size) {
  const std::string bytes(input, input + size);
  set_num_threads(1);
  fuzz::unless_refused([&] {
    const data::CsvTable table(bytes, "table.csv");
    for (std::int64_t index = 0; index < table.size(); ++index) check_row(table, index);
    if (!table.names().empty()) check_inputs(bytes, table.names());
    return true;
  });
  return 0;
}
