#pragma once

#include "explain/names.hpp"
#include "explain/story.hpp"

namespace reel::inspect {

/// The graph of one pass, and its cards: the ops forward, the seed, and the nodes in the engine's order.
Chapter chapter_of(const Trace& trace, const Pass& pass, const Names& names);

}  // namespace reel::inspect
