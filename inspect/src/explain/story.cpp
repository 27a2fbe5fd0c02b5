#include "explain/story.hpp"

#include <algorithm>

#include "explain/chapter.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

std::string positions_of(const LeafCheck& check) {
  std::string list;
  for (std::int64_t element : check.elements) {
    Shape position = check.gradient.shape();
    for (int dim = check.gradient.dim() - 1; dim >= 0; --dim) {
      position[dim] = element % check.gradient.size(dim);
      element /= check.gradient.size(dim);
    }
    list += text("{}{}", list.empty() ? "" : " ", position);
  }
  return list;
}

void add_check(const LeafCheck& check, const ReachedLeaf& leaf, std::vector<Row>& rows) {
  rows.push_back({"gradient of " + check.name, picture_of(check.gradient)});
  if (leaf.had_grad) {
    rows.back().remark =
        text("of this pass alone; with what it held before, .grad is {}", text_of(leaf.grad_after));
  }
  if (check.elements.empty()) return rows.push_back({"  differences", nullptr, check.remark});
  Tensor differences =
      tensor(check.differences,
             {.dtype = check.gradient.dtype() == float64 ? float64 : float32, .device = Device()});
  if (std::ssize(check.elements) == check.gradient.numel()) {
    differences = differences.reshape(check.gradient.shape());
  } else {
    const Tensor elements = tensor(check.elements, {.device = check.gradient.device()});
    rows.push_back({"  a sample",
                    picture_of(check.gradient.reshape({-1}).index_select(0, elements)),
                    {},
                    "at " + positions_of(check)});
  }
  rows.push_back({"  differences", picture_of(differences), {}, check.remark});
}

void add_checks(const Trace& trace, const Pass& pass, const Names& names, std::vector<LeafCheck> checks,
                Story& story) {
  std::set<const void*> reached;
  std::set<std::string> reached_names;
  // The engine reaches the oldest leaf last.
  for (std::size_t i = checks.size(); i-- > 0;) {
    checks[i].name = names.of(pass.leaves[i].leaf).name;
    add_check(checks[i], pass.leaves[i], story.check.rows);
    reached.insert(&pass.leaves[i].leaf.state());
    reached_names.insert(checks[i].name);
    story.leaves.push_back(std::move(checks[i]));
  }
  for (const auto& [leaf, label] : trace.leaf_labels) {
    if (!leaf.requires_grad() || !leaf.is_leaf() || reached.contains(&leaf.state())) continue;
    if (reached_names.contains(printable(label.name))) continue;  // the name has passed to another leaf
    LeafCheck& check = story.leaves.emplace_back();
    check.name = printable(label.name);
    check.remark = "none: no path on the tape leads from it to the result";
    story.check.rows.push_back({"gradient of " + check.name, nullptr, check.remark});
  }
}

}  // namespace

Story narrate(const Trace& trace, const Pass* checked, std::vector<LeafCheck> checks,
              std::string_view script) {
  Story story;
  story.notes = trace.notes;
  story.check = {Card::Kind::check, "Each leaf's gradient, beside finite differences"};
  for (const ModuleCall& module : trace.modules)
    story.modules.push_back({module.parent, printable(module.type), printable(module.name)});
  std::set<Line> used;
  for (const Pass& pass : trace.passes) {
    story.chapters.push_back(chapter_of(trace, pass, Names(trace, pass)));
    for (const Card& card : story.chapters.back().cards) used.insert(card.line);
  }
  story.listing = Listing(used, script);
  if (checked) add_checks(trace, *checked, Names(trace, *checked), std::move(checks), story);
  if (const auto left_out = trace.pass_count - std::ssize(trace.passes); left_out > 0) {
    story.notes.push_back(text("Of {} passes, {} are shown: the first ones and the last.", trace.pass_count,
                               trace.passes.size()));
  }
  return story;
}

}  // namespace reel::inspect
