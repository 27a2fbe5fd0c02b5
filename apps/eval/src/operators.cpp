#include "operators.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "numbers.hpp"
#include "reel/core/fail.hpp"
#include "sparse_object.hpp"

namespace reel::eval {
namespace {

struct TensorOperator {
  std::string_view spelling;
  Tensor (*function)(const Operand&, const Operand&, Site);
  Tensor (Tensor::*in_place)(const Operand&, Site) const = nullptr;
};

const TensorOperator tensor_operators[] = {
    {"+", add, &Tensor::add_},
    {"-", sub, &Tensor::sub_},
    {"*", mul, &Tensor::mul_},
    {"/", div, &Tensor::div_},
    {"//", floor_divide, &Tensor::floor_divide_},
    {"%", remainder, &Tensor::remainder_},
    {"**", pow, &Tensor::pow_},
    {"&", bitwise_and, &Tensor::bitwise_and_},
    {"|", bitwise_or, &Tensor::bitwise_or_},
    {"^", bitwise_xor, &Tensor::bitwise_xor_},
    {"==", eq},
    {"!=", ne},
    {"<", lt},
    {"<=", le},
    {">", gt},
    {">=", ge},
};

/// Null unless one operand is a tensor and the other a tensor or a number.
const TensorOperator* tensor_operator(const Value& a, std::string_view operation, const Value& b) {
  if (!is_operand(a) || !is_operand(b) || (a.as<Scalar>() && b.as<Scalar>()) || operation == "@")
    return nullptr;
  for (const TensorOperator& candidate : tensor_operators) {
    if (candidate.spelling == operation) return &candidate;
  }
  throw Unsupported(text("'{}' is not supported for tensors", operation));
}

[[noreturn]] void refuse_operands(const Value& a, std::string_view operation, const Value& b) {
  fail("'{}' does not take {} and {}", operation, a.type_name(), b.type_name());
}

bool is_list(const Value& value) { return value.sequence()->kind() == Sequence::Kind::list; }

bool are_like_sequences(const Value& a, const Value& b) {
  return a.sequence() && b.sequence() && is_list(a) == is_list(b);
}

Sequence::Kind plain_kind(const Sequence& sequence) {
  return sequence.kind() == Sequence::Kind::values_and_indices ? Sequence::Kind::tuple : sequence.kind();
}

Value concatenated(const Sequence& a, const Values& more) {
  Values items = a.items();
  items.insert(items.end(), more.begin(), more.end());
  return make_sequence(plain_kind(a), std::move(items));
}

Value repeated(const Value& value, std::int64_t count) {
  const std::int64_t each = value.string() ? std::ssize(*value.string()) : length_of(value);
  check_items(count, each);
  std::string string;
  Values items;
  for (std::int64_t i = 0; each > 0 && i < count; ++i) {
    if (value.string()) {
      string += *value.string();
    } else {
      for (const Value& item : value.sequence()->items()) items.push_back(item);
    }
  }
  return value.string() ? Value(string) : make_sequence(plain_kind(*value.sequence()), std::move(items));
}

template <class T>
bool hold_equal(const Value& a, const Value& b) {
  return a.as<T>() && b.as<T>() && *a.as<T>() == *b.as<T>();
}

/// Python's `is`.
bool are_identical(const Value& a, const Value& b) {
  if (a.as<Tensor>()) return b.as<Tensor>() && a.as<Tensor>()->is_same(*b.as<Tensor>());
  if (const auto* number = a.as<Scalar>()) {
    return a.type_name() == b.type_name() && std::is_eq(compare(*number, *b.as<Scalar>()));
  }
  if (a.string()) return b.string() && *a.string() == *b.string();
  if (a.sequence()) return a.sequence() == b.sequence();
  if (a.object()) return a.object() == b.object();
  return (a.is_none() && b.is_none()) || (a.as<Ellipsis>() && b.as<Ellipsis>()) || hold_equal<DType>(a, b) ||
         hold_equal<Device>(a, b) || hold_equal<MemoryFormat>(a, b) || hold_equal<GradFn>(a, b);
}

bool items_match(const Value& a, const Value& b) {
  return are_identical(a, b) || is_true(apply_comparison(a, "==", b));
}

bool contains(const Value& whole, const Value& part) {
  if (whole.string() && part.string()) return whole.string()->find(*part.string()) != std::string::npos;
  if (whole.as<Tensor>() && is_operand(part)) return is_true(any(eq(to_operand(whole), to_operand(part))));
  if (!whole.sequence()) refuse_operands(part, "in", whole);
  return std::ranges::any_of(whole.sequence()->items(),
                             [&](const Value& item) { return items_match(item, part); });
}

bool holds(std::string_view operation, std::partial_ordering order) {
  if (operation == "!=") return std::is_neq(order);
  return (operation.ends_with('=') && std::is_eq(order)) || (operation[0] == '<' && std::is_lt(order)) ||
         (operation[0] == '>' && std::is_gt(order));
}

Value compare_sequences(const Values& a, std::string_view operation, const Values& b) {
  const bool is_equality = operation == "==" || operation == "!=";
  if (!is_equality || a.size() == b.size()) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      if (items_match(a[i], b[i])) continue;
      return is_equality ? Value(operation == "!=") : apply_comparison(a[i], operation, b[i]);
    }
  }
  return holds(operation, a.size() <=> b.size());
}

}  // namespace

Value apply_unary(std::string_view operation, const Value& x) {
  if (operation == "not") return !is_true(x);
  if (const auto* tensor = x.as<Tensor>()) {
    if (operation == "+") return x;
    return operation == "-" ? neg(*tensor) : bitwise_not(*tensor);
  }
  const auto* number = x.as<Scalar>();
  if (!number || (operation == "~" && number->is_floating_point())) {
    fail("unary '{}' does not take {}", operation, x.type_name());
  }
  return operation == "~" ? calculate(-1, "-", *number) : calculate(operation == "-" ? -1 : 1, "*", *number);
}

Value apply_binary(const Value& a, std::string_view operation, const Value& b) {
  if (const TensorOperator* found = tensor_operator(a, operation, b)) {
    return found->function(to_operand(a), to_operand(b), {});
  }
  if (operation == "@" && a.as<Tensor>() && b.as<Tensor>()) return matmul(*a.as<Tensor>(), *b.as<Tensor>());
  if (operation == "@") {
    if (Value product = sparse_product(a, b); !product.is_none()) return product;
  }
  if (a.as<Scalar>() && b.as<Scalar>()) return calculate(*a.as<Scalar>(), operation, *b.as<Scalar>());
  if (operation == "+" && a.string() && b.string()) return *a.string() + *b.string();
  if (operation == "+" && are_like_sequences(a, b)) return concatenated(*a.sequence(), b.sequence()->items());
  if (operation == "*" && (a.string() || a.sequence()) && is_integer(b)) return repeated(a, to_integer(b));
  if (operation == "*" && (b.string() || b.sequence()) && is_integer(a)) return repeated(b, to_integer(a));
  if (operation == "%" && a.string())
    throw Unsupported("formatting with '%' is not supported; use an f-string");
  refuse_operands(a, operation, b);
}

Value apply_augmented(const Value& a, std::string_view operation, const Value& b) {
  const TensorOperator* found = a.as<Tensor>() ? tensor_operator(a, operation, b) : nullptr;
  if (!found) return apply_binary(a, operation, b);
  (a.as<Tensor>()->*found->in_place)(to_operand(b), {});
  return a;
}

Value apply_comparison(const Value& a, std::string_view operation, const Value& b) {
  if (operation.starts_with("is")) return are_identical(a, b) == (operation == "is");
  if (operation.ends_with("in")) return contains(b, a) == (operation == "in");
  if (tensor_operator(a, operation, b)) return apply_binary(a, operation, b);
  if (a.as<Scalar>() && b.as<Scalar>()) return holds(operation, compare(*a.as<Scalar>(), *b.as<Scalar>()));
  if (a.string() && b.string()) return holds(operation, *a.string() <=> *b.string());
  if (are_like_sequences(a, b))
    return compare_sequences(a.sequence()->items(), operation, b.sequence()->items());
  if ((operation != "==" && operation != "!=") || is_sparse(a) || is_sparse(b))
    refuse_operands(a, operation, b);
  return are_identical(a, b) == (operation == "==");
}

}  // namespace reel::eval
