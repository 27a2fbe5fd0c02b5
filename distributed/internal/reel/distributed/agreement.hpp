#pragma once

#include <string>
#include <string_view>
#include <vector>

// MPI hangs, or mixes up memory, when ranks make different calls. So each of reel's calls begins with a
// meeting, at which the ranks compare a hash of what they are about to do. A rank that leaves comes to the
// next meeting too, and says so.

namespace reel::nn {
class Module;
}

namespace reel::distributed {

/// Something that must be the same on all ranks.
struct Fact {
  std::string name;
  std::string value;

  bool operator==(const Fact&) const = default;
};

/// Returns when all ranks have come. Throws MismatchError on all, with the first fact that differs, or
/// RankEndedError.
void meet(std::string_view call, const std::vector<Fact>& facts = {});

/// Throws Error for a model whose copies would drift apart, though their gradients agree.
void check_ranks_can_share(const nn::Module& module);

/// Each rank's bytes, of any length, by rank.
std::vector<std::string> all_gather_bytes(const std::string& own);

/// The bytes that rank 0 gives, of any length.
std::string broadcast_bytes(std::string bytes);

}  // namespace reel::distributed
