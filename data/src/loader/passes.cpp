#include <utility>

#include "loader/loader_state.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/prefetcher.hpp"

namespace reel::detail {

/// One walk through a loader's batches.
class LoaderPass {
 public:
  explicit LoaderPass(std::shared_ptr<LoaderState> loader)
      : loader_(std::move(loader)),
        opened_(loader_->open_pass()),
        order_(loader_->order(opened_)),
        cursor_(opened_.next_batch),
        end_(loader_->batches(opened_.samples)) {
    if (at_end()) {
      loader_->record(std::nullopt);
    } else if (const std::int64_t depth = loader_->options().prefetch; depth > 0) {
      prefetcher_.emplace([this](std::int64_t batch) { return fetch(batch); }, cursor_, end_, depth);
    }
  }

  bool at_end() const { return cursor_ >= end_; }

  const std::any& batch() {
    if (!current_) current_ = prefetcher_ ? prefetcher_->take() : fetch(cursor_);
    if (current_->failure) std::rethrow_exception(current_->failure);
    loader_->record(before(cursor_ + 1));
    return current_->batch;
  }

  void advance() {
    if (prefetcher_ && !current_) prefetcher_->take();  // no one looked at it
    current_.reset();
    ++cursor_;
    loader_->record(at_end() ? std::nullopt : std::optional(before(cursor_)));
  }

 private:
  PassPosition before(std::int64_t batch) const { return {opened_.start, opened_.samples, batch}; }

  FetchedBatch fetch(std::int64_t batch) const {
    // A batch must not depend on the thread that makes it, nor on the modes of the moment.
    const RestoreModes restore;
    modes = {.grad_enabled = grad_enabled_, .observers = modes.observers};
    try {
      return {.batch = loader_->fetch(before(batch), order_)};
    } catch (...) {
      return {.failure = std::current_exception()};
    }
  }

  // The prefetch thread reads these, so they never change.
  std::shared_ptr<LoaderState> loader_;
  PassPosition opened_;
  Tensor order_;
  bool grad_enabled_ = modes.grad_enabled;

  std::int64_t cursor_;
  std::int64_t end_;
  std::optional<FetchedBatch> current_;
  std::optional<Prefetcher> prefetcher_;  // last, so that its thread ends before the rest goes
};

bool PassCursor::at_end() const { return !pass_ || pass_->at_end(); }

const std::any& PassCursor::batch() const {
  if (at_end()) fail("DataLoader: the pass has ended; call begin() for another");
  return pass_->batch();
}

void PassCursor::advance() {
  if (!at_end()) pass_->advance();
}

UntypedLoader::UntypedLoader(BatchSource source, const data::DataLoaderOptions& options)
    : state_(std::make_shared<LoaderState>(std::move(source), options)) {}

LoaderState& UntypedLoader::state() const {
  if (!state_) fail("DataLoader: it has been moved from; use the loader that it was moved to");
  return *state_;
}

std::int64_t UntypedLoader::size() const { return state().batches(state().count_samples()); }

PassCursor UntypedLoader::start_pass() const {
  return PassCursor(std::make_shared<LoaderPass>(state().shared_from_this()));
}

void UntypedLoader::forget_pass() { state().resume_at(std::nullopt); }

}  // namespace reel::detail
