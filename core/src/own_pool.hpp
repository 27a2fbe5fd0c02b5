#pragma once

namespace reel::detail {

/// Frees the small blocks that the calling thread keeps.
void empty_own_pool();

}  // namespace reel::detail
