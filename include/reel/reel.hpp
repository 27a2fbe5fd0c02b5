#pragma once

// All of reel. Link reel::reel.

#include "reel/amp/amp.hpp"
#include "reel/autograd/autograd.hpp"
#include "reel/data/data.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/kernels/cuda.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"
