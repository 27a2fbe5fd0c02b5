#include <algorithm>
#include <regex>
#include <set>

#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;
using std::to_string;

namespace {

std::string replaced(const std::string& text, const char* pattern, const char* by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

Tensor inputs(const Experiment& built) { return built.data.loaded(built.data.train).input; }

/// The rows of the validation split, counted from 0.
std::vector<int> held_out(const Experiment& built) {
  return (built.data.validation->ids - 2).to_vector<int>();
}

}  // namespace

TEST_CASE("each way to save a table trains to the same weights") {
  const TableRun space;
  space.run("clean", {"train.epochs=2"});
  const std::string semicolons = replaced(pets(), ",", ";");
  const std::string forms[] = {
      replaced(semicolons, R"((\d)(\d{3})\.5)", "$1.$2,5"),
      replaced(pets(), R"((\d)(\d{3})\.5)", "\"$1,$2.50\""),
      "Our pets;;;\r\n;;;\r\n" + replaced(semicolons, "\n", ";\r\n") + ";;;\r\n",
      replaced(replaced(pets(), ",", " \t "), "NA", "#N/A"),
      replaced(replaced(replaced(pets(), "NA", ""), "short,cat", "Short.,CAT"), "weight,coat,kind",
               "Weight,COAT,Kind"),
      pets() + "Total,12345,,\nAverage,5,,\n",
  };
  for (const std::string& form : forms) {
    INFO(form);
    const TableRun other(form);
    other.run("run", {"train.epochs=2"});
    CHECK((other.read("run/model.safetensors") == space.read("clean/model.safetensors")));
  }
}

TEST_CASE("numbers are standardised and imputed by the training rows, and text is one-hot") {
  const TableRun space("t,x,c,y\n1,1,b,10\n2,3,A,20\n3,,a,30\n4,2,,40\n5,900,z,5000\n6,1,a,\n", R"("y")");
  const Words options{R"(data.split={"time": "t"})", "data.ignore=t", "data.validation_fraction=0.2"};
  const Experiment built = space.prepare(options);
  const double unit = std::sqrt(1.5);
  CHECK_CLOSE(inputs(built), tensor({{-unit, 0.0, 1.0}, {unit, 1.0, 0.0}, {0.0, 1.0, 0.0}, {0.0, 0.0, 0.0}}));
  CHECK_CLOSE(built.data.loaded(*built.data.validation).input, tensor({{898 * unit, 0.0, 0.0}}));
  CHECK_CLOSE(built.data.train.target.flatten(), tensor({-15.0, -5.0, 5.0, 15.0}) / std::sqrt(125.0));
  CHECK(has(lines(built.warnings), "left out 1 row without a target"));
  CHECK(has(lines(built.data.notes), "unseen in training in 1 row"));
  CHECK_CLOSE(
      inputs(space.prepare({options[0], options[1], options[2], "data.normalize=false"})).select(1, 0),
      tensor({1.0, 3.0, 2.0, 2.0}));
}

TEST_CASE("the log says what each column was taken for, and a config overrides it") {
  const TableRun space(
      table_of("n,code,note,same,none,day,store_id,rooms,zip,cost,y", 60,
               [](int i) {
                 return cells({to_string(i), "k" + to_string(7 * i), "it was " + to_string(i), "1", "",
                               "2024-0" + to_string(1 + i % 9) + "-1" + to_string(i % 7), to_string(i % 3),
                               Words{"1", "2", "3+"}[i % 3], to_string(8000 + i % 4), "$" + to_string(i % 9),
                               to_string(i * 0.37)});
               }),
      R"("y")");
  const std::string notes = lines(space.prepare().data.notes);
  for (const char* line :
       {R"("n": left out: an id)", R"("code": left out: an id)", R"("note": left out: free text)",
        R"("same": left out: a constant)", R"("none": left out: empty)", R"("day": a date)",
        R"("store_id": 3 categories)", R"("rooms": 3 categories)", R"("zip": a number)",
        R"("cost": a number in $)", R"("y": a target, a number)"})
    CHECK_MESSAGE(has(notes, line), std::string(line), " is not in ", notes);
  CHECK_EQ(space.prepare().data.sample_shape(),
           Shape{3 + 3 + 3 + 1 + 1});  // a date has its weekday's sine and cosine
  CHECK_EQ(space.prepare({R"(data.columns={"ZIP": "category", "n": "number", "day": "ignore"})"})
               .data.sample_shape(),
           Shape{1 + 3 + 3 + 4 + 1});
}

TEST_CASE("the task follows from the target, unless the config says") {
  const TableRun space(table_of("x,grade,price,a,b", 30,
                                [](int i) {
                                  return cells({to_string(i * i), to_string(5 * (i % 3)), to_string(i * 1.5),
                                                to_string(i % 2), i % 3 == 0 ? "Yes" : "no"});
                                }),
                       R"("grade")");
  const auto task = [&](const Words& assignments) {
    const Experiment built = space.prepare(assignments);
    return built.config["loss"]["type"].string() + " " + to_string(built.outputs);
  };
  CHECK_EQ(task({}), "cross_entropy 3");
  CHECK_EQ(space.prepare().targets.meaning.classes, Words{"0", "5", "10"});
  CHECK_EQ(task({"loss.type=l1"}), "l1 1");
  CHECK_EQ(task({"data.columns.grade=number"}), "mse 1");
  CHECK_EQ(task({"data.target=price"}), "mse 1");
  CHECK_EQ(task({R"(data.target=["price", "grade"])"}), "mse 2");
  CHECK_EQ(task({R"(data.target=["a", "b"])"}), "bce_with_logits 2");
  CHECK_EQ(task({"data.target=b", "loss.type=bce_with_logits"}), "bce_with_logits 1");
  CHECK_EQ(task({"data.target=input"}), "mse 6");
  CHECK_REFUSED(task({"data.target=b", "loss.type=mse"}), "line 2, column 5 (b)", "is not a number");
}

TEST_CASE("splits keep shares of classes, order of time, and whole groups") {
  const TableRun space(table_of("x,when,who,y", 100,
                                [](int i) {
                                  return cells({to_string(i % 7), to_string(2100 - i / 4) + "-01-01",
                                                "p" + to_string(i % 10), i < 20 ? "rare" : "usual"});
                                }),
                       R"("y")");
  const auto rare = [](int row) { return row < 20; };
  for (const char* seed : {"data.seed=0", "data.seed=1", "data.seed=2"}) {
    const std::vector<int> rows = held_out(space.prepare({seed}));
    CHECK_EQ(rows.size(), 10);
    CHECK_EQ(std::ranges::count_if(rows, rare), 2);
  }
  CHECK_EQ(held_out(space.prepare({"data.split.time=when"})),
           std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});

  const auto groups_of = [](const std::vector<int>& rows) {
    std::set<int> groups;
    for (const int row : rows) groups.insert(row % 10);
    return groups.size();
  };
  const std::vector<int> by_group =
      held_out(space.prepare({"data.split.group=who", "data.validation_fraction=0.3"}));
  CHECK_EQ(by_group.size(), 30);
  CHECK_EQ(groups_of(by_group), 3);

  std::set<int> all;
  std::set<int> all_by_group;
  for (int fold = 0; fold < 5; ++fold) {
    const std::string choice = "data.split.fold=" + to_string(fold);
    const std::vector<int> rows = held_out(space.prepare({"data.split.folds=5", choice}));
    CHECK_EQ(rows.size(), 20);
    CHECK_EQ(std::ranges::count_if(rows, rare), 4);
    all.insert(rows.begin(), rows.end());
    const std::vector<int> grouped =
        held_out(space.prepare({"data.split.folds=5", choice, "data.split.group=who"}));
    CHECK_EQ(groups_of(grouped), 2);
    all_by_group.insert(grouped.begin(), grouped.end());
  }
  CHECK_EQ(all.size(), 100);
  CHECK_EQ(all_by_group.size(), 100);
  CHECK_REFUSED(space.prepare({R"(data.split={"folds": 5, "fold": 5})"}), "data.split.fold", "count from 0");
  CHECK_REFUSED(space.prepare({"data.split.time=who"}), "data.split.time", "neither dates nor numbers");
}

TEST_CASE("a long table's rows and categories stay together, and its first fault is the one told") {
  const auto line = [](int i) {
    return cells({to_string(i % 1000), i < 9000 ? "b" : "a", to_string(i) + ".5"});
  };
  const Experiment built = TableRun(table_of("x,c,y", 20'000, line), R"("y")")
                               .prepare({"data.validation_fraction=0", "data.normalize=false"});
  CHECK_EQUAL(inputs(built).to(int64), stack({arange(20'000) % 1000, (arange(20'000) >= 9000).to(int64),
                                              (arange(20'000) < 9000).to(int64)},
                                             1));
  const TableRun faulty(
      table_of("x,c,y", 20'000, [&](int i) { return i == 8190 || i == 8193 ? "oops,a,1" : line(i); }),
      R"("y")");
  CHECK_REFUSED(faulty.prepare(), "line 8192, column 1 (x)", "\"oops\" is not a number");
}

TEST_CASE("what is wrong or ambiguous in a table is told, with the key that settles it") {
  const auto with_x = [](const std::string& first, const std::string& usual) {
    return table_of("x;z;y", 12, [&](int i) {
      return (i == 1 ? first : usual) + ";" + to_string(i % 5) + ";" + Words{"a", "b"}[i % 2];
    });
  };
  const auto prepare = [](const std::string& table, const Words& assignments = {}) {
    return TableRun(table, R"("y")").prepare(assignments);
  };
  CHECK_REFUSED(prepare(with_x("?", "2")), "table.csv', line 3, column 1 (x)", "data.missing");
  CHECK_NOTHROW(prepare(with_x("?", "2"), {"data.missing=?"}));
  CHECK_REFUSED(prepare(with_x("12abc", "2")), "line 3", "plain number");
  CHECK_REFUSED(prepare(with_x("inf", "2")), "line 3", "finite");
  CHECK_REFUSED(prepare(with_x("1,5", "2.5")), "line 3", "data.decimal");
  CHECK_REFUSED(prepare(with_x("1,234", "2")), "line 3", "ambiguous", "data.decimal");
  const Words raw{"data.normalize=false", "data.validation_fraction=0"};
  CHECK_CLOSE(inputs(prepare(with_x("1,234", "2"), {raw[0], raw[1], "data.decimal=,"}))[1][0], tensor(1.234));
  CHECK_CLOSE(inputs(prepare(with_x("1,234", "2.5"), raw))[1][0], tensor(1234.0));
  CHECK_REFUSED(prepare(with_x("01/02/2024", "03/03/2024")), "line 3", "data.date_order");
  CHECK_NOTHROW(prepare(with_x("01/02/2024", "13/03/2024")));
  CHECK_REFUSED(prepare(with_x("1;2", "2")), "line 3, column 4", "4 cells");
  CHECK_REFUSED(prepare(with_x("1", "2"), {"data.target=w"}), "data.target", R"("x", "z", "y")");
  CHECK_REFUSED(prepare(with_x("1", "2"), {"data.target=null"}), "data.target: is missing",
                R"("x", "z", "y")");
  CHECK_REFUSED(prepare("5.1,3.5,a\n4.9,3.0,b\n"), "line 1", "data.header");
  CHECK_NOTHROW(prepare("5.1,3.5,a\n4.9,3.0,b\n4,2,a\n", {"data.header=false", "data.target=column 3"}));
  CHECK_REFUSED(prepare("x,y\n1,a\n2,a\n"), "every row");
  CHECK_REFUSED(prepare("x,y\n1,a\n1,b\n1,a\n"), "no column to learn from", "a constant");
  CHECK_EQ(prepare("x,y\n1,NA\n5,EU\n3,NA\n", {"data.not_missing=NA"}).targets.meaning.classes,
           Words{"EU", "NA"});
}

TEST_CASE("cells that could be misread quietly are refused or warned of") {
  const auto prepare = [](int rows, const std::function<std::string(int)>& x, const Words& assignments = {}) {
    const auto line = [&](int i) { return x(i) + ";" + to_string(i % 5) + ";" + Words{"a", "b"}[i % 2]; };
    return TableRun(table_of("x;z;y", rows, line), R"("y")").prepare(assignments);
  };
  // Row 1 of 20,000 is not among those that are surveyed first.
  CHECK_REFUSED(prepare(20'000, [](int i) { return i == 1 ? "1.234" : to_string(i % 9); }), "line 3",
                "ambiguous");
  CHECK_REFUSED(prepare(20'000, [](int i) { return i == 1 ? "01/02/2024" : "03/03/2024"; }), "line 3",
                "ambiguous");
  const Words raw{"data.normalize=false", "data.validation_fraction=0"};
  CHECK_CLOSE(inputs(prepare(
                  20'000, [](int i) { return i == 1 ? "1,5" : to_string(i % 9); }, raw))[1][0],
              tensor(1.5));
  CHECK_REFUSED(prepare(20, [](int i) { return i == 1 ? "900" : to_string(i) + "k"; }), "line 3",
                "number in k");

  const auto short_date = [](int i) { return "24-01-" + to_string(10 + i); };
  CHECK_REFUSED(prepare(20, short_date), "year_first");
  const Experiment dated = prepare(20, short_date, {raw[1], "data.date_order=year_first"});
  CHECK_EQ(dated.data.encoding["columns"].list()[0]["mean"].number(), doctest::Approx(19741.5).epsilon(1e-9));
  CHECK(has(lines(prepare(200, [](int i) { return (i % 6 == 1 ? "<" : "") + to_string(i) + "1"; }).warnings),
            "line 3, column 1 (x)"));

  CHECK_REFUSED(prepare(80, [](int i) { return i % 4 == 1 ? "unknown" : to_string(18 + i % 12); }), "line 3",
                "data.missing");
  CHECK_EQ(prepare(90, [](int i) { return to_string(i % 5) + "ABC"[i % 3]; }).data.sample_shape(),
           Shape{15 + 1});
  CHECK_EQ(prepare(20, [](int i) { return i % 2 == 0 ? "1" : ""; }).data.sample_shape(), Shape{2});
  CHECK_REFUSED(TableRun("x\ty\n818\ta\n5.818\tb\n", R"("y")").prepare(), "line 3", "data.decimal");
  CHECK_REFUSED(TableRun("1.2,3.4,5.6\n1,1,2\n").prepare(), "data.header");
  CHECK_EQ(prepare(20, short_date, {"data.ignore=x", "data.positive_class=A"}).targets.meaning.classes,
           Words{"b", "a"});

  const TableRun genes("x,y\n1,AA\n5,Aa\n2,bb\n3,AA\n7,Aa\n4,bb\n", R"("y")");
  CHECK(has(lines(genes.prepare().warnings), "data.case_sensitive"));
  CHECK_EQ(genes.prepare({"data.case_sensitive=true"}).targets.meaning.classes, Words{"AA", "Aa", "bb"});
  const TableRun firms("firm,y\nBP,1.5\nBP,2\nShell,3\nTotal,4\n", R"("y")");
  CHECK_EQ(firms.prepare({raw[1]}).data.train.size(), 3);
  CHECK_EQ(firms.prepare({raw[1], "data.has_totals=false"}).data.train.size(), 4);
  const TableRun mixed("x,a,b\n1,2.5,yes\n4,3,no\n2,1,no\n", R"(["a", "b"])");
  CHECK_EQ(mixed.prepare({"data.test_path=" + (mixed / "table.csv").string()}).data.test->size(), 3);
}

TEST_CASE("reel init writes out what a bare config gets") {
  const TableRun space;
  const Outcome outcome = space.reel({"init", "table.csv"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(has(outcome.err, R"(the target is taken to be "kind")"));
  CHECK_EQ(to_string(Json::parse(outcome.out)["data"]["columns"]),
           R"({"tag": "ignore", "weight": "number", "coat": "category"})");
  space.write("elsewhere/written.json", outcome.out);
  space.write("bare.json", R"({"data": {"type": "csv", "path": "table.csv", "target": "kind"}})");
  REQUIRE_EQ(space.reel({"train", "elsewhere/written.json", "--out", "written"}).status, 0);
  REQUIRE_EQ(space.reel({"train", "bare.json", "--out", "bare"}).status, 0);
  CHECK((space.read("written/model.safetensors") == space.read("bare/model.safetensors")));
  CHECK_GT(space.json("bare/summary.json")["validation"]["accuracy"].number(), 0.8);
  CHECK_EQ(space.reel({"init", "table.csv", "--target", "colour"}).status, 2);
  CHECK_EQ(Json::parse(space.reel({"init", "images"}).out)["model"].list()[0]["type"].string(), "conv2d");
}
