#include "value.hpp"

#include <algorithm>
#include <atomic>

#include "reel/core/fail.hpp"

namespace reel::eval {
namespace {

constexpr std::size_t max_live_bytes = std::size_t{512} << 20;
std::atomic<std::size_t> live_bytes{0};

bool is_container(const Value& value) { return value.object() && !value.object()->contents().is_none(); }

}  // namespace

void check_items(std::int64_t count, std::int64_t each) {
  if (each > 0 && count > max_items / each) {
    fail("a list or string may hold at most {} items in all; keep large data in a tensor", max_items);
  }
}

Allowance::Allowance(std::size_t bytes) : bytes_(bytes) {
  if (live_bytes.fetch_add(bytes) + bytes <= max_live_bytes) return;
  live_bytes -= bytes;
  fail("lists and strings may take at most {} MiB together; keep large data in tensors",
       max_live_bytes >> 20);
}

Allowance::~Allowance() { live_bytes -= bytes_; }

struct Value::Text {
  explicit Text(std::string string) : characters(std::move(string)), allowance(characters.size()) {
    check_items(std::ssize(characters));
  }
  std::string characters;
  Allowance allowance;
};

Value::Value() = default;
Value::Value(Scalar number) : held_(number) {}
Value::Value(std::string string) : held_(std::make_shared<const Text>(std::move(string))) {}
Value::Value(Tensor tensor) {
  if (tensor.defined()) held_.emplace<Tensor>(std::move(tensor));
}
Value::Value(GradFn node) {
  if (node) held_.emplace<GradFn>(std::move(node));
}
Value::Value(DType dtype) : held_(dtype) {}
Value::Value(Device device) : held_(device) {}
Value::Value(MemoryFormat format) : held_(format) {}
Value::Value(Slice slice) : held_(slice) {}
Value::Value(Ellipsis dots) : held_(dots) {}
Value::Value(std::shared_ptr<Sequence> sequence) : held_(std::move(sequence)) {}
Value::Value(std::shared_ptr<Object> object) : held_(std::move(object)) {}
Value::Value(const std::vector<Tensor>& tensors) : Value(make_tuple({tensors.begin(), tensors.end()})) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(Value other) noexcept {
  held_ = std::move(other.held_);
  return *this;
}
Value::~Value() = default;

const std::string* Value::string() const {
  const auto* held = as<std::shared_ptr<const Text>>();
  return held ? &(*held)->characters : nullptr;
}

Sequence* Value::sequence() const {
  const auto* held = as<std::shared_ptr<Sequence>>();
  return held ? held->get() : nullptr;
}

Object* Value::object() const {
  const auto* held = as<std::shared_ptr<Object>>();
  return held ? held->get() : nullptr;
}

std::string Value::type_name() const {
  if (const auto* number = as<Scalar>()) {
    if (number->dtype() == bool_) return "bool";
    return number->is_floating_point() ? "float" : "int";
  }
  if (object()) return object()->type_name();
  constexpr const char* sequences[] = {"list", "tuple", "torch.Size", "tuple"};
  if (sequence()) return sequences[static_cast<int>(sequence()->kind())];
  constexpr const char* others[] = {"None",  "",       "str",           "Tensor", "grad_fn",
                                    "dtype", "device", "memory_format", "slice",  "ellipsis"};
  return others[held_.index()];
}

Sequence::Sequence(Kind kind, Values items, std::string_view op)
    : kind_(kind),
      items_(std::move(items)),
      op_(op),
      allowance_(sizeof(Sequence) + items_.size() * sizeof(Value)) {
  // A list that appears twice counts twice, since printing and comparing visit it twice.
  for (const Value& item : items_) {
    const Sequence* inner = item.sequence();
    total_items_ += 1 + (inner ? inner->total_items_ : 0);
    if (inner) height_ = std::max(height_, inner->height_ + 1);
  }
  check_items(total_items_);
  if (height_ > max_nesting)
    throw Unsupported(text("lists are nested more than {} levels deep", max_nesting));
}

void Sequence::set(std::size_t position, const Value& item) {
  if (item.sequence())
    throw Unsupported("assigning a list or tuple into a list is not supported; build a new list");
  items_[position] = item;
}

Value make_sequence(Sequence::Kind kind, Values items) {
  return std::make_shared<Sequence>(kind, std::move(items), "");
}
Value make_list(Values items) { return make_sequence(Sequence::Kind::list, std::move(items)); }
Value make_tuple(Values items) { return make_sequence(Sequence::Kind::tuple, std::move(items)); }
Value from_dims(Sequence::Kind kind, const Dims& dims) {
  return make_sequence(kind, {dims.begin(), dims.end()});
}

Value from_ranking(std::string_view op, const ValuesAndIndices& result) {
  return std::make_shared<Sequence>(Sequence::Kind::values_and_indices, Values{result.values, result.indices},
                                    op);
}

Value Object::call(const Call& /*arguments*/, const Environment& /*environment*/) {
  fail("{} cannot be called", repr());
}

Value Object::item(const Value& /*subscript*/) const { fail("{} takes no subscript", type_name()); }

bool is_true(const Value& value) {
  if (const auto* number = value.as<Scalar>()) return number->to<bool>();
  if (const auto* x = value.as<Tensor>()) {
    if (x->numel() != 1)
      fail("a tensor of shape {} is neither true nor false; use any() or all()", x->shape());
    return x->item<bool>();
  }
  if (value.string() || value.sequence()) return length_of(value) > 0;
  return !value.is_none();
}

Values items_of(const Value& value) {
  if (value.sequence()) return value.sequence()->items();
  if (is_container(value)) return items_of(value.object()->contents());
  if (!value.as<Tensor>()) fail("expected a list, a tuple or a tensor, got {}", value.type_name());
  check_items(length_of(value));
  const std::vector<Tensor> rows = unbind(*value.as<Tensor>());
  return {rows.begin(), rows.end()};
}

std::int64_t length_of(const Value& value) {
  if (value.sequence()) return std::ssize(value.sequence()->items());
  if (is_container(value)) return length_of(value.object()->contents());
  if (value.string())
    return std::ranges::count_if(*value.string(), [](char c) { return (c & 0xC0) != 0x80; });
  const auto* x = value.as<Tensor>();
  if (!x || x->dim() == 0) fail("{} has no length", x ? "a 0-d tensor" : value.type_name());
  return x->size(0);
}

}  // namespace reel::eval
