#pragma once

#include <memory>

#include "reel/core/dtype.hpp"

namespace reel::detail {
class AutocastScope;
}

namespace reel::amp {

/// The options of Autocast.
struct AutocastOptions {
  /// False turns casting off in the scope, also inside another.
  bool enabled = true;
};

/// `with torch.autocast(...):` Until the end of the scope, this thread runs products, convolutions and
/// attention in 16 bits, and what needs range or precision in float32. docs/amp.md has the table.
///
///     {
///       amp::Autocast half(float16);
///       loss = cross_entropy(model(x), y);
///     }
///
/// Weights stay float32, and get float32 gradients. Scopes nest.
class Autocast {
 public:
  /// Throws Error unless the dtype is float16, bfloat16, or float32, which turns casting off.
  [[nodiscard]] explicit Autocast(DType dtype, const AutocastOptions& options = {});
  /// Keeps the dtype of the enclosing scope, or float16: `amp::Autocast off({.enabled = false});`
  [[nodiscard]] explicit Autocast(const AutocastOptions& options = {});
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();

 private:
  std::unique_ptr<detail::AutocastScope> scope_;
};

/// Whether this thread's ops are being cast.
bool is_autocast_enabled();
/// The 16-bit dtype of the innermost scope that names one; float16 outside all.
DType get_autocast_dtype();

}  // namespace reel::amp
