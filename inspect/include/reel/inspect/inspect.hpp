#pragma once

// What watches the tape. Link reel::inspect.

#include "reel/inspect/checker.hpp"
#include "reel/inspect/explain.hpp"
#include "reel/inspect/label.hpp"
#include "reel/inspect/profile.hpp"
#include "reel/inspect/profiler.hpp"
#include "reel/inspect/stepper.hpp"
