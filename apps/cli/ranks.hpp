#pragma once

#include <functional>
#include <string>

// A command under mpirun. A fault is told once, by the rank that has met it, whose exit status mpirun passes
// on; the others end quietly. No rank exits before all have printed, since leaving the group waits for all.

namespace reel::cli {

/// Joins the other ranks, if there are any, and runs the command. An error gets the rank's number.
std::string run_as_rank(const std::function<std::string()>& command);

bool is_first_rank();

/// Runs `action`. If it throws on any ranks, that exception goes on in the first of them, and the others get
/// false.
bool succeeds_on_every_rank(const std::function<void()>& action);

/// Under mpirun, rank 0 throws BadInput with the message, and the others get false.
bool runs_alone(const std::string& refusal);

}  // namespace reel::cli
