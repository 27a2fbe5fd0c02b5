#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "explain/picture.hpp"
#include "reel/autograd/observer.hpp"
#include "reel/inspect/stepper.hpp"

// What a run did, before it is put into words. It holds no node, so the tape is freed as usual.

namespace reel::inspect {

/// One result of one node.
struct Output {
  std::uint64_t node = 0;  ///< its sequence number; 0 for none
  int result = 0;

  friend auto operator<=>(const Output&, const Output&) = default;
};

struct Line {
  std::string file;  ///< empty in an interpreted program
  int number = 0;    ///< 0 if it is not known

  friend auto operator<=>(const Line&, const Line&) = default;
};

/// One call of a module.
struct ModuleCall {
  int parent = -1;
  std::string type;
  std::string name;
};

/// An op as it was called.
struct CallFacts {
  struct Input {
    Picture value;  ///< null if it was left out
    Tensor leaf;    ///< the tensor itself, unless it is an op's result on the tape
    bool is_number = false;
  };

  Line line;
  int module = -1;
  bool in_place = false;
  std::vector<Input> inputs;
  std::vector<Picture> results;
  std::vector<OpSetting> settings;
};

/// A Step in pictures.
struct NodeFacts {
  struct Sent {
    int input;
    Picture local;
    Picture gradient;
    Picture waiting;
  };

  std::uint64_t node = 0;
  const Op* op = nullptr;
  bool is_leaf = false;
  std::vector<Output> next;  ///< for each input
  std::vector<Picture> incoming;
  std::vector<std::pair<std::string, Picture>> saved;
  std::vector<Sent> sent;
  Picture grad_before;
  Picture grad_after;

  // What only a Tracer knows.
  Line line;
  int paths = 0;  ///< the most that brought a gradient to one result
  /// Null for a node that no call of an op made, such as a view that was rebuilt after a write to its base.
  std::shared_ptr<const CallFacts> call;
};

NodeFacts facts_of(const Step& step);

/// The first op, or read to the host, that read a leaf's memory since it was last written.
struct FirstRead {
  std::int64_t op = 0;  ///< counted from the start of the run
  int input = 0;
};

struct ReachedLeaf {
  std::uint64_t node = 0;
  Tensor leaf;
  Tensor gradient;  ///< of this pass alone
  Picture value;
  Picture grad_after;
  bool had_grad = false;
  std::optional<FirstRead> first_read;
};

struct Pass {
  int number = 0;  ///< from 1
  Line line;
  bool is_programs_own = true;
  bool fills_leaves = true;
  std::vector<std::pair<Output, Picture>> seeds;
  std::vector<NodeFacts> nodes;  ///< in the engine's order
  std::int64_t ops_left_out = 0;
  std::vector<ReachedLeaf> leaves;
  double value = 0;    ///< what it differentiates
  double epsilon = 0;  ///< of the coarsest dtype in it
};

struct Label {
  std::string name;
  Line line;
};

struct Trace {
  std::vector<Pass> passes;
  int pass_count = 0;
  std::vector<ModuleCall> modules;
  std::map<Output, Label> result_labels;
  std::vector<std::pair<Tensor, Label>> leaf_labels;  ///< also of tensors that need no gradient
  std::int64_t work = 0;  ///< roughly, the elements that the run's ops read and wrote
  bool is_script = false;
  std::vector<std::string> notes;
};

/// The sum of a pass's outputs, each times its gradient.
double value_of(const PassEvent& pass);
/// The step from 1 to the next number of a floating dtype.
double epsilon_of(DType dtype);

}  // namespace reel::inspect
