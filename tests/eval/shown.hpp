#pragma once

#include <sstream>

#include "reel/eval/session.hpp"

namespace reel::eval {

/// What the program prints, without the last newline.
inline std::string shown(const std::string& source) {
  std::ostringstream out;
  run_program(source, {&out});
  return out.str().substr(0, out.str().size() - 1);
}

}  // namespace reel::eval
