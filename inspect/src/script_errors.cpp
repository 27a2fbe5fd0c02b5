#include "reel/inspect/script.hpp"

namespace reel::inspect {

std::string citing_script_line(std::string message, int line) {
  const std::size_t suffix = message.find("pp:");
  const std::size_t open = message.rfind(" (", suffix);
  const std::size_t close = message.find_first_not_of("0123456789", suffix + 3);
  if (suffix == std::string::npos || open == std::string::npos || close == std::string::npos ||
      message[close] != ')')
    return message;
  return message.replace(open, close + 1 - open, line > 0 ? " (line " + std::to_string(line) + ")" : "");
}

}  // namespace reel::inspect
