#pragma once

#include <optional>
#include <unordered_map>

#include "places.hpp"

namespace reel::inspect {

/// What the rules remember of how a tensor's values came about. Views share their base's note.
struct Note {
  /// It comes of a reduction that dropped a dimension behind one that it kept.
  struct Reduced {
    std::uint64_t number;  ///< tells one reduction from another
    const char* op;
    Shape source;
    Strides source_strides;
    std::uint32_t dims;
    Shape shape;
    Strides strides;
  };
  /// It comes of a column broadcast against a vector of the same length.
  struct AllPairs {
    const char* op;
    Shape first;
    Shape second;
    Place place;
    bool measures_error;  ///< a plain difference does not, until it is squared or the like
  };

  std::optional<Reduced> reduced;
  /// The number of a reduction whose result went into it with the dropped dimension put back.
  std::uint64_t holds_realigned = 0;
  std::optional<AllPairs> all_pairs;
  /// "softmax" or "sigmoid", if it holds their probabilities.
  std::string_view squashed_by;
  bool was_unsqueezed = false;
  bool is_logarithm = false;
  bool is_past_a_layer = false;
};

/// Notes by storage. A noted storage is held, so that no other can take its address, and is let go soon after
/// the program has dropped it.
class Notes {
 public:
  /// An empty note for a tensor that has none, or is undefined.
  const Note& of(const Tensor& tensor) const;
  /// The reference holds while the tensor lives.
  Note& edit(const Tensor& tensor);

 private:
  struct Entry {
    Ref<Storage> storage;
    Note note;
  };

  std::unordered_map<const Storage*, Entry> entries_;
  std::size_t entries_after_purge_ = 0;
  std::size_t bytes_since_purge_ = 0;
};

}  // namespace reel::inspect
