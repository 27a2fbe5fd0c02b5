#pragma once

#include <cstdint>
#include <functional>

namespace reel::experiment {

/// Calls `work` for each number below `count`, on up to get_num_threads() threads. If some throw, the
/// exception of the lowest number is rethrown, so that a file's first fault is the one reported.
void for_each_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace reel::experiment
