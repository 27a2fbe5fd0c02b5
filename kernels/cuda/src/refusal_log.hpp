#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace reel::kernels::cuda {

/// Refusals cost only speed, so they are told only to one who asks.
inline void log_refusal(const std::string& message) {
  static const char* const asked = std::getenv("REEL_CUDA_LOG");
  if (asked && *asked == '1') std::fputs(("reel: " + message + "\n").c_str(), stderr);
}

}  // namespace reel::kernels::cuda
