#include "places.hpp"

#include <algorithm>

#include "reel/autograd/tape_access.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/inspect/label.hpp"
#include "reel/inspect/script.hpp"

namespace reel::inspect {
namespace {

constexpr std::size_t most_logged_places = 100'000;

bool is_in_library(std::string_view file) {
  if (file.find("include/reel/") != std::string_view::npos) return true;
  constexpr std::string_view own = __FILE__;
  constexpr std::string_view root = own.substr(0, own.rfind("inspect/src/"));
  if (!file.starts_with(root)) return false;
  file.remove_prefix(root.size());
  constexpr std::string_view layers[] = {"autograd/src/", "nn/src/",  "optim/src/",
                                         "data/src/",     "amp/src/", "inspect/src/"};
  return std::ranges::any_of(layers, [&](std::string_view layer) { return file.starts_with(layer); });
}

template <class Tell>
void tell_followers(const Tell& tell) {
  for (const ObserverScope* scope = detail::modes.observers; scope; scope = scope->outer()) {
    if (auto* places = dynamic_cast<Places*>(&scope->observer())) tell(*places);
  }
}

}  // namespace

Place Places::of(Site site) const {
  const std::string_view module = modules_.empty() ? std::string_view() : modules_.back();
  if (is_script()) return {{}, script_line_, module};
  if (latest_.line > 0 && is_in_library(site.file())) return {latest_.file, latest_.line, module};
  return {site.file(), site.line(), module};
}

Place Places::of(const GradFn& node) const {
  const auto after =
      std::ranges::lower_bound(log_, node.sequence_nr(), {}, [](const auto& entry) { return entry.first; });
  if (after == log_.begin()) return {node.site().file(), node.site().line(), {}};
  return std::prev(after)->second;
}

void Places::note(Site site) {
  if (!is_script() && !is_in_library(site.file())) latest_ = {site.file(), site.line(), {}};
}

void Places::op_begin(const OpEvent& event) {
  note(event.site);
  if (!event.grad_enabled) return;
  const Place place = of(event.site);
  if (!log_.empty() && log_.back().second == place) return;
  log_.emplace_back(detail::TapeAccess::latest_sequence(), place);
  if (log_.size() > most_logged_places) log_.pop_front();
}

void Places::module_enter(const ModuleEvent& event) {
  note(event.site);
  std::string path(modules_.empty() ? std::string_view() : modules_.back());
  if (!path.empty() && !event.name.empty()) path += '.';
  path += event.name;
  modules_.emplace_back(*paths_.insert(std::move(path)).first);
}

void Places::module_leave(const ModuleEvent&) {
  if (!modules_.empty()) modules_.pop_back();  // watching may have begun inside a module
}

void at_script_line(int line) {
  tell_followers([&](Places& places) { places.at_script_line(line); });
}

Tensor label(std::string_view name, const Tensor& tensor) {
  if (!tensor.defined()) return tensor;
  tell_followers([&](Places& places) {
    const detail::Unwatched unwatched;
    places.named(name, tensor);
  });
  return tensor;
}

}  // namespace reel::inspect
