#pragma once

#include <optional>
#include <unordered_map>

#include "places.hpp"

namespace reel::inspect {

/// What the rules remember of how a tensor's values came about. Views share their base's note.
struct Note {
  /// It comes of a reduction that dropped a dimension behind one that it kept.
  struct Reduced {
    const char* op;
    Shape source;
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
  };

  std::optional<Reduced> reduced;
  std::optional<AllPairs> all_pairs;
  /// "softmax" or "sigmoid", if it holds their probabilities.
  std::string_view squashed_by;
  bool was_unsqueezed = false;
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
