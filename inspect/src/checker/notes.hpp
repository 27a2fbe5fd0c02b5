#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "places.hpp"

namespace reel::inspect {

/// What the rules remember of how a tensor's values came about. Views share their base's note.
struct Note {
  /// Where the last two axes of a tensor come from, when they have one size and so could be mixed up.
  struct Square {
    std::uint64_t origin = 0;  ///< shared by all that element-wise ops make of one tensor; 0 if not known
    bool is_flipped = false;   ///< against the origin; in a Note, for a reading in row-major order
    std::uint64_t columns_are_rows_of = 0;  ///< the origin of `z`, in what comes of `x @ z.T`
  };
  /// It comes of a reduction that dropped a dimension behind one that it kept.
  struct Reduced {
    std::uint64_t number;  ///< tells one reduction from another
    const char* op;
    Shape source;
    Strides source_strides;
    std::uint32_t dims;
    Shape shape;
    Strides strides;
    Square source_square;
  };
  /// It comes of a column broadcast against a vector of the same length.
  struct AllPairs {
    const char* op;
    Shape first;
    Shape second;
    Place place;
    bool measures_error;          ///< a plain difference does not, until it is squared or the like
    bool has_prediction = false;  ///< one side is a result on the tape, and the other is off it
  };

  Square square;
  std::optional<Reduced> reduced;
  /// The number of a reduction whose result went into it with the dropped dimension put back.
  std::uint64_t holds_realigned = 0;
  std::optional<AllPairs> all_pairs;
  /// "softmax" or "sigmoid", if it holds their probabilities.
  std::string_view squashed_by;
  std::optional<Shape> unsqueezed_to;
  bool is_logarithm = false;
  bool is_past_a_layer = false;
};

/// Notes by storage. A noted storage is held, so that no other can take its address, and is let go soon after
/// the program has dropped it.
class Notes : public Observer {
 public:
  /// An empty note for a tensor that has none, or is undefined.
  const Note& of(const Tensor& tensor) const;
  /// The reference holds while the tensor lives.
  Note& edit(const Tensor& tensor);

  /// Forgets what has been overwritten whole.
  void op_end(const OpEvent& event) override;

 private:
  struct Entry {
    std::shared_ptr<const Ref<Storage>> storage;
    Note note;
  };

  std::unordered_map<const Storage*, Entry> entries_;
  std::size_t entries_after_purge_ = 0;
  std::size_t bytes_since_purge_ = 0;
};

}  // namespace reel::inspect
