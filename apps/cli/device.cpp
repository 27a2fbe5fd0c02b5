#include "commands.hpp"
#include "reel/autograd/ops/creation.hpp"

namespace reel::cli {

Device usable_device(const std::string& name) {
  return blame_input(
      [&] { return zeros({1}, {.device = name == "auto" ? Device::best() : Device(name)}).device(); });
}

}  // namespace reel::cli
