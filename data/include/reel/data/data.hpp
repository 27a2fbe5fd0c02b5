#pragma once

// File formats, data sets and batches. Link reel::data.

#include "reel/data/batch.hpp"
#include "reel/data/collate.hpp"
#include "reel/data/csv.hpp"
#include "reel/data/data_loader.hpp"
#include "reel/data/dataset.hpp"
#include "reel/data/files.hpp"
#include "reel/data/idx.hpp"
#include "reel/data/image.hpp"
#include "reel/data/sampler.hpp"
#include "reel/data/spirals.hpp"
#include "reel/data/statistics.hpp"
#include "reel/data/transforms.hpp"
