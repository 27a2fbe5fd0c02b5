#pragma once

#include <string>

#include "reel/autograd/thread_modes.hpp"
#include "reel/data/files.hpp"

// Tensors as the bytes that ranks send each other. They arrive on the CPU.

namespace reel::experiment {

inline std::string to_message(const StateDict& tensors) {
  const detail::Unwatched unwatched;
  const std::vector<std::byte> bytes = data::save_bytes(tensors);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline StateDict from_message(const std::string& bytes) {
  return data::load_bytes(std::as_bytes(std::span(bytes)));
}

}  // namespace reel::experiment
