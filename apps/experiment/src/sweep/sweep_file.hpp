#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reel/experiment/json.hpp"
#include "text_table.hpp"

// sweep.json: a sweep's `config`, its `runs`, and their `ranking`.

namespace reel::experiment {

std::filesystem::path sweep_file(const std::filesystem::path& folder);

/// The best run of the best point. Throws Error if none has finished.
std::filesystem::path best_run_of(const std::filesystem::path& folder);

/// Joins the runs whose values differ only in a seed or a fold, and puts the best mean of `monitor` first.
Json::List rank(const Json::List& runs, const std::string& monitor);

/// Names, and then a row for each point of a sweep's ranking. For people, a mean and its spread share a cell.
std::vector<TextRow> ranking_rows(const Json& sweep, bool is_for_people);

/// "optimizer.lr=0.01 seed=1"
std::string describe_point(const Json& values);

}  // namespace reel::experiment
