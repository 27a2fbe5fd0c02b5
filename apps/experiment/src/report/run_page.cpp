#include <algorithm>

#include "metrics/names.hpp"
#include "reel/core/fail.hpp"
#include "report/parts.hpp"

namespace reel::experiment {
namespace {

Html headline(const Json& summary) {
  if (!summary.contains("status")) return element("p", "Not finished.");
  std::string line =
      text("Status: {}. {} steps in {:.1f} s on {}; {} parameters.", summary["status"].string(),
           summary["steps"], summary["seconds"].number(), summary["device"].string(), summary["parameters"]);
  if (summary.contains("quantization")) line += " It was then quantized to int8.";
  if (summary.contains("best_step"))
    line += text(" The weights are those of step {}, which validated best.", summary["best_step"]);
  return element("p", line);
}

Html results(const Json& summary) {
  std::vector<const char*> splits{"validation", "test"};
  std::erase_if(splits, [&](const char* split) { return !summary.contains(split); });
  if (splits.empty()) return {};
  std::vector<TextRow> rows{{"metric"}};
  for (const char* split : splits) rows[0].insert(rows[0].end(), {split, "baseline"});
  for (const std::string& metric : metric_names()) {
    if (!summary[splits[0]].contains(metric)) continue;
    rows.push_back({title_of(metric)});
    for (const char* split : splits)
      rows.back().insert(rows.back().end(),
                         {cell_text(summary[split][metric]), cell_text(summary[split]["baselines"][metric])});
  }
  const bool has_numbers = summary[splits[0]].contains("rmse");
  return table(rows) + element("p", text("The baseline always guesses the training split's {}.",
                                         has_numbers ? "mean" : "commonest class"));
}

Html curves(const RunFiles& run) {
  Html charts;
  for (const std::string& metric : recorded_metrics(run)) {
    charts += line_chart(title_of(metric),
                         {{"train", curve(run, "train", metric), 0},
                          {"validation", curve(run, "validation", metric), 1},
                          {"test", curve(run, "test", metric), 2}},
                         !is_better_higher(metric));
  }
  return side_by_side(charts + line_chart("learning rate", {{"train", curve(run, "train", "lr")}}, false) +
                      line_chart("loss scale", {{"train", curve(run, "train", "scale")}}));
}

/// `parts` has an object of metrics for each class or target.
Html in_detail(const char* heading, const Json& parts) {
  if (parts.is_null() || parts.object().empty()) return {};
  std::vector<TextRow> rows{{heading}};
  for (const Json::Member& metric : parts.object()[0].value.object()) rows[0].push_back(title_of(metric.key));
  for (const auto& [name, metrics] : parts.object()) {
    rows.push_back({name});
    for (const Json::Member& metric : metrics.object()) rows.back().push_back(cell_text(metric.value));
  }
  return table(rows);
}

/// A cell's shade is its share of its row.
Html confusion_matrix(const Json& metrics) {
  if (!metrics.contains("confusion_matrix")) return {};
  const Json::Object& classes = metrics["per_class"].object();
  Html names = element("th", "true \\ predicted");
  for (const Json::Member& named : classes) names += element("th", named.key);
  Html lines = element("tr", names);
  for (std::size_t truth = 0; truth < classes.size(); ++truth) {
    const Json::List& counts = metrics["confusion_matrix"].list().at(truth).list();
    const double total = std::max(1.0, classes[truth].value["support"].number());
    Html cells = element("th", classes[truth].key);
    for (std::size_t guess = 0; guess < counts.size(); ++guess) {
      const double share = counts[guess].number() / total;
      const double strength = share == 0 ? 0 : 0.08 + 0.85 * share;
      cells += element("td", to_string(counts[guess]),
                       {{"style", text("background: rgba({}, {:.2f}); color: {}",
                                       guess == truth ? "33, 102, 172" : "178, 24, 43", strength,
                                       strength > 0.55 ? "#fff"
                                       : share == 0    ? "#a5adba"
                                                       : "inherit")}});
    }
    lines += element("tr", cells) + "\n";
  }
  return element("div", element("table", lines, {{"class", "matrix"}}), {{"class", "scrolls"}});
}

Html scatters(const Json& by_target) {
  Html charts;
  for (const auto& [name, pairs] : by_target.object()) {
    std::vector<Point> points;
    for (const Json& pair : pairs.list()) {
      if (!pair.list().at(1).is_null()) points.push_back({pair.list()[0].number(), pair.list()[1].number()});
    }
    charts += scatter_chart(name, points);
  }
  return side_by_side(charts);
}

Html mistakes(const Json::List& worst) {
  std::vector<TextRow> rows(1);
  Html cards;
  for (const Json& mistake : worst) {
    Html caption;
    rows.emplace_back();
    for (const char* part : {"verdict", "sample"}) {
      for (const auto& [name, cell] : mistake[part].object()) {
        if (rows.size() == 2) rows[0].push_back(name);
        rows.back().push_back(cell_text(cell));
        caption += element("div", name + ": " + element("b", cell_text(cell)));
      }
    }
    if (!mistake.contains("png")) continue;
    const Html image = element(
        "img", {}, {{"src", "data:image/png;base64," + mistake["png"].string()}, {"alt", "the sample"}});
    cards += element("div", image + caption, {{"class", "card"}}) + "\n";
  }
  return cards.empty() ? table(rows) : side_by_side(cards);
}

Html columns(const Json& encoding) {
  if (encoding.is_null() || !encoding.contains("verdicts")) return {};
  std::vector<TextRow> rows{{"column", "taken for"}};
  for (const auto& [name, verdict] : encoding["verdicts"].object()) rows.push_back({name, verdict.string()});
  return table(rows);
}

}  // namespace

std::string run_page(const RunFiles& run) {
  Html body =
      headline(run.summary) + section("Results", results(run.summary)) + section("Curves", curves(run));
  const std::string split = run.summary.contains("test") ? "test" : "validation";
  const std::string of_split = ", on the " + split + " split";
  if (const Json& metrics = run.summary[split]; !metrics.is_null()) {
    body += section("Each class" + of_split, in_detail("class", metrics["per_class"])) +
            section("Each target" + of_split, in_detail("target", metrics["per_target"])) +
            section("Confusion matrix" + of_split, confusion_matrix(metrics));
  }
  if (run.examples.contains("mistakes")) {
    body += section("Predicted against true" + of_split, scatters(run.examples["scatters"])) +
            section("Worst mistakes" + of_split, mistakes(run.examples["mistakes"].list()));
  }
  return page(run.name,
              body + section("Columns", columns(run.preprocessing["encoding"])) + config_section(run.config));
}

}  // namespace reel::experiment
