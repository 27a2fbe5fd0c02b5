#pragma once

#include <cstdint>
#include <span>

#include "reel/autograd/tensor.hpp"
#include "tape/short_list.hpp"

// The tape is a graph of Nodes. Each recorded op leaves one, which points at the nodes that made its inputs.
// A node owns Arrays and older nodes, and never a Tensor, so the graph has no cycle.

namespace reel::detail {

class Node;
struct Attachments;

/// Where a tensor's gradient goes: to one of the results of a node. Without a node, it needs none.
struct Edge {
  Ref<Node> node;
  int result = 0;

  explicit operator bool() const { return static_cast<bool>(node); }
};

/// A gradient must have the shape, dtype and device of the tensor that it belongs to.
struct Form {
  Form() = default;
  explicit Form(const Array& array) : shape(array.shape()), dtype(array.dtype()), device(array.device()) {}

  Shape shape;
  DType dtype = float32;
  Device device;
};

/// Which of an op's values a gradient formula reads.
struct Role {
  enum Kind : std::uint8_t { input, output, kept };
  Kind kind;
  int index;

  friend bool operator==(const Role&, const Role&) = default;
};

/// A value that an op set aside for its gradient. It shares the tensor's memory, so it notes the version.
struct SavedValue {
  SavedValue(const Array& value, Role its_role, bool number)
      : array(value), version(value.storage()->version()), role(its_role), is_number(number) {}

  Array array;
  std::uint64_t version;
  Role role;
  bool is_number;
  bool widens = false;  ///< it is kept in 16 bits, and read as float32
};

/// What the engine hands to a node, and gets back.
struct BackwardStep {
  const Ref<Node>& node;
  std::span<Tensor> output_grads;        ///< undefined for a result that no gradient has reached
  std::span<const std::uint8_t> needed;  ///< for each input
  std::span<Tensor> input_grads;         ///< for the node to fill, where they are needed
};

class Node : public Counted {
 public:
  Node(const Op& recorded_op, Site call_site);
  ~Node() override;

  /// The chain rule, for this one op.
  virtual void backward(const BackwardStep& step) = 0;
  /// Frees the saved values, once backward has used them.
  void release();
  /// The number of the newest node, on any thread.
  static std::uint64_t latest_sequence();

  /// Asks for its saved values, and for a node that is likely to run soon after it.
  void prefetch_for_backward() const;
  void set_result(const Array& only) {
    results.assign(1);
    results[0] = Form(only);
  }

  const Op& op;
  const Site site;
  /// Nodes are numbered as they are made, so a node's number is higher than those of all that it points at.
  const std::uint64_t sequence;
  ShortList<Edge, 2> next;  ///< for each input
  ShortList<Form, 1> results;
  PoolVector<SavedValue> saved;
  Ref<Attachments> attachments;  ///< usually null
  bool released = false;

 private:
  const void* earlier_;  ///< where this thread made a node a few ops before; only ever a hint for the cache
};

/// Makes sure that the node has its saved values. Throws Error if they have been released.
void require_saved(Node& node);
/// A saved value as a Tensor again; undefined if the op had none in that role. While ops are recorded it has
/// its place on the tape too. Throws Error if it has been released or overwritten.
Tensor read_saved(const Ref<Node>& node, Role role);

/// For a node with several results: their gradients, with zeros for those that none has reached.
PoolVector<Tensor> output_grads_or_zeros(const BackwardStep& step);

inline const Form& form_of(const Edge& edge) { return edge.node->results[edge.result]; }

}  // namespace reel::detail
