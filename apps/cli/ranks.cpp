#include "ranks.hpp"

#include <algorithm>
#include <exception>

#include "commands.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/distributed/process_group.hpp"

namespace reel::cli {
namespace {

std::string with_rank(const std::exception& error) {
  return "rank " + std::to_string(distributed::get_rank()) + ": " + error.what();
}

}  // namespace

std::string run_as_rank(const std::function<std::string()>& command) {
  blame_input(distributed::init_process_group);
  if (distributed::get_world_size() == 1) return command();
  try {
    return command();
  } catch (const distributed::RankEndedError&) {
    return "";
  } catch (const distributed::MismatchError& error) {
    throw BadInput(with_rank(error));
  } catch (const BadInput& error) {
    throw BadInput(with_rank(error));
  } catch (const std::exception& error) {
    throw Error(with_rank(error));
  }
}

bool is_first_rank() { return distributed::get_rank() == 0; }

bool succeeds_on_every_rank(const std::function<void()>& action) {
  std::exception_ptr failure;
  try {
    action();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::vector<std::string> outcomes = distributed::all_gather_bytes(failure ? "failed" : "");
  const auto first_failed = std::ranges::find(outcomes, "failed");
  if (first_failed - outcomes.begin() == distributed::get_rank()) std::rethrow_exception(failure);
  return first_failed == outcomes.end();
}

bool runs_alone(const std::string& refusal) {
  blame_input(distributed::init_process_group);
  if (distributed::get_world_size() == 1) return true;
  if (is_first_rank()) throw BadInput(refusal);
  return false;
}

}  // namespace reel::cli
