#pragma once

// For an interpreter, whose ops are all called from the same few lines of C++.

namespace reel::inspect {

/// Tells what watches this thread that the ops to come belong to this line of the interpreted program.
void at_script_line(int line);

}  // namespace reel::inspect
