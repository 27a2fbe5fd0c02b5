#pragma once

namespace reel::cli {

/// From here on, Ctrl-C and SIGTERM only ask for a stop. A second Ctrl-C, a second or more later, ends the
/// process at once.
void catch_stop_signals();

bool is_asked_to_stop();

}  // namespace reel::cli
