#pragma once

#include <string>

// For an interpreter, whose ops are all called from the same few lines of C++.

namespace reel::inspect {

/// Tells what watches this thread that the ops to come belong to this line of the interpreted program.
void at_script_line(int line);

/// The engine's errors cite an op as "exp (file.cpp:67)". This cites the program's line instead, or none for
/// 0.
std::string citing_script_line(std::string message, int line);

}  // namespace reel::inspect
