#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reel/autograd/subscript.hpp"
#include "reel/eval/session.hpp"

namespace reel::eval {

class Object;
class Sequence;

/// The most items in a list, with those of the lists in it, and the most bytes in a string.
inline constexpr std::int64_t max_items = std::int64_t{1} << 22;
/// Throws Error if `count` times `each` items are too many. Call it before making them.
void check_items(std::int64_t count, std::int64_t each = 1);

/// What a Python name can stand for. Copies are the same thing, as in Python.
class Value {
 public:
  /// None.
  Value();
  Value(Scalar number);
  template <Number T>
  Value(T number) : Value(Scalar(number)) {}
  Value(std::string string);
  /// An undefined tensor and a null node are None.
  Value(Tensor tensor);
  Value(GradFn node);
  Value(DType dtype);
  Value(Device device);
  Value(MemoryFormat format);
  Value(Slice slice);
  Value(Ellipsis dots);
  Value(std::shared_ptr<Sequence> sequence);
  Value(std::shared_ptr<Object> object);
  /// A tuple.
  Value(const std::vector<Tensor>& tensors);

  // Out of line, since a variant's are large and every binding would hold a copy.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(Value other) noexcept;
  ~Value();

  bool is_none() const { return held_.index() == 0; }
  /// Each of these is null when the value is something else.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&held_);
  }
  const std::string* string() const;
  Sequence* sequence() const;
  Object* object() const;

  /// Python's name for it: "int", "Tensor".
  std::string type_name() const;

 private:
  struct Text;
  std::variant<std::monostate, Scalar, std::shared_ptr<const Text>, Tensor, GradFn, DType, Device,
               MemoryFormat, Slice, Ellipsis, std::shared_ptr<Sequence>, std::shared_ptr<Object>>
      held_;
};

using Values = std::vector<Value>;

/// A share of the memory that all live lists and strings may take together.
class Allowance {
 public:
  explicit Allowance(std::size_t bytes);
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance();

 private:
  std::size_t bytes_;
};

/// A list or a kind of tuple. None holds itself, or is deeper or larger than the limits.
class Sequence {
 public:
  enum class Kind : std::uint8_t { list, tuple, size, values_and_indices };

  Sequence(Kind kind, Values items, std::string_view op);

  Kind kind() const { return kind_; }
  const Values& items() const { return items_; }
  /// For `values_and_indices`, the op that gave them.
  const std::string& op() const { return op_; }
  void set(std::size_t position, const Value& item);

 private:
  Kind kind_;
  Values items_;
  std::string op_;
  Allowance allowance_;
  int height_ = 1;
  std::int64_t total_items_ = 0;
};

Value make_sequence(Sequence::Kind kind, Values items);
Value make_list(Values items);
Value make_tuple(Values items);
Value from_dims(Sequence::Kind kind, const Dims& dims);
/// `torch.return_types.OP`.
Value from_ranking(std::string_view op, const ValuesAndIndices& result);

/// A call's arguments as they were written.
struct Call {
  Values positional;
  std::vector<std::pair<std::string, Value>> keywords;
};

/// Anything with behaviour of its own: a module, a function, a context for `with`.
class Object {
 public:
  virtual ~Object() = default;

  virtual std::string type_name() const = 0;
  virtual std::string repr() const { return "<" + type_name() + ">"; }
  virtual std::optional<Value> attribute(const std::string& /*name*/) const { return {}; }
  /// Returns false if it has no such attribute to assign to.
  virtual bool set_attribute(const std::string& /*name*/, const Value& /*value*/) { return false; }
  /// For a container, the tuple that `len` and `for` go by. None for anything else.
  virtual Value contents() const { return {}; }
  virtual Value item(const Value& subscript) const;
  virtual bool is_callable() const { return false; }
  virtual Value call(const Call& arguments, const Environment& environment);
  /// Starts a `with` block, which lasts as long as the result. Null if this is no context.
  virtual std::shared_ptr<void> enter() { return nullptr; }
};

/// Python's `bool(value)`.
bool is_true(const Value& value);
/// What `for` would give: a list's items, or a tensor's rows.
Values items_of(const Value& value);
std::int64_t length_of(const Value& value);

}  // namespace reel::eval
