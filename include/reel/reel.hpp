#pragma once

// All of reel. Link reel::reel.

#include "reel/amp/amp.hpp"
#include "reel/autograd/autograd.hpp"
#include "reel/core/generator_scope.hpp"
#include "reel/core/memory_cache.hpp"
#include "reel/data/data.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/kernels/cuda.hpp"
#include "reel/kernels/thread_limit.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"
