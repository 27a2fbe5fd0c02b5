#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "reel/autograd/thread_modes.hpp"

// What the profiler needs beyond an Observer's events.

namespace reel::detail {

/// Running totals of one thread.
struct Work {
  /// Of the products in matrix products, convolutions, attention and recurrences.
  double flops = 0;
  /// What no event shows: the saved values that backward reads, and an optimizer's tensors. They are counted
  /// only while the thread is observed.
  std::int64_t bytes = 0;
};
inline constinit thread_local Work work_done;

/// While observers hear of an op's end: the bytes that it has moved, if its inputs and results do not tell.
inline constinit thread_local std::optional<std::int64_t> bytes_stated_by_op;

/// Counts `count` times `each` multiply-adds.
inline void count_multiply_adds(std::int64_t count, std::int64_t each) {
  work_done.flops += 2 * static_cast<double>(count) * static_cast<double>(each);
}

/// The bytes of an array's elements; those that `expand` repeats count once.
std::int64_t distinct_bytes(const Array& array);

enum class SectionKind : std::uint8_t { backward, optimizer };

/// An observer that measures, and reads no values.
class Timer : public Observer {
 public:
  /// `tensors` tell on which devices the work runs.
  virtual void section_begin(SectionKind kind, const char* name, std::span<const Tensor> tensors) = 0;
  virtual void section_end() = 0;

  bool allows_fusion() const final { return true; }
};

/// Whether any observer of this thread may look at values.
bool values_are_observed();

/// Work that is more than one op, until the end of the scope: a node with the adding up of its gradients, or
/// an optimizer's step.
class Section {
 public:
  [[nodiscard]] Section(SectionKind kind, const char* name, std::span<const Tensor> tensors) {
    if (is_observed()) begin(kind, name, tensors);
  }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  /// A timer waits for a GPU here, which may report a bad index.
  ~Section() noexcept(false) {
    if (exceptions_at_begin_ >= 0) end();
  }

 private:
  void begin(SectionKind kind, const char* name, std::span<const Tensor> tensors);
  void end() const;

  int exceptions_at_begin_ = -1;  ///< -1 if no one was told
};

}  // namespace reel::detail
