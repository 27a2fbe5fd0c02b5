#include "nested_lists.hpp"

#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"

namespace reel::eval {
namespace {

struct Literal {
  Shape shape;
  std::vector<Scalar> numbers;
  /// What the numbers suggest.
  DType dtype = bool_;

  void gather(const Value& value, int dim) {
    const Sequence* list = value.sequence();
    if (dim < shape.size()) {
      if (!list || length_of(value) != shape[dim]) {
        fail("tensor: expected a list of {} at dimension {}, got {}; make the rows equally long", shape[dim],
             dim, list ? text("one of {}", length_of(value)) : value.type_name());
      }
      for (const Value& item : list->items()) gather(item, dim + 1);
    } else if (const auto* number = value.as<Scalar>()) {
      add(*number, number->is_floating_point() ? float32 : number->dtype());
    } else if (const auto* x = value.as<Tensor>()) {
      if (x->numel() != 1) fail("tensor: a list holds a tensor of shape {}; use stack", x->shape());
      add(x->item(), x->dtype());
    } else {
      fail("tensor: expected a number at dimension {}, got {}", dim, value.type_name());
    }
  }

  void add(Scalar number, DType suggested) {
    numbers.push_back(number);
    dtype = promote_types(dtype, suggested);
  }
};

Value nest(const Shape& shape, int dim, const Value*& next) {
  if (dim == shape.size()) return *next++;
  Values items;
  for (std::int64_t i = 0; i < shape[dim]; ++i) items.push_back(nest(shape, dim + 1, next));
  return make_list(std::move(items));
}

}  // namespace

Tensor to_tensor(const Value& data, TensorOptions options) {
  if (const auto* x = data.as<Tensor>()) {
    const Tensor copy =
        x->detach().to(options.device.value_or(x->device()), options.dtype.value_or(x->dtype())).clone();
    return copy.requires_grad_(options.requires_grad);
  }
  Literal literal;
  for (const Sequence* list = data.sequence(); list; list = list->items()[0].sequence()) {
    literal.shape.push_back(std::ssize(list->items()));
    if (list->items().empty()) break;
  }
  literal.gather(data, 0);
  options.dtype = options.dtype.value_or(literal.numbers.empty() ? float32 : literal.dtype);
  // What C++'s `tensor({{...}})` calls, once the compiler has counted the braces.
  Tensor made = detail::copy_values(literal.numbers.data(), literal.shape, options, {});
  if (detail::is_observed() && made.dtype() != literal.dtype && is_floating_point(literal.dtype)) {
    // What watches the program sees the narrowing as the cast that it is.
    detail::copy_values(literal.numbers.data(), literal.shape, {.dtype = float64, .device = Device()}, {})
        .to(made.dtype());
  }
  return made;
}

Value to_nested_lists(const Tensor& x) {
  std::int64_t count = 1;
  for (const std::int64_t size : x.shape()) {
    check_items(size, count);
    count *= size;
  }
  Values numbers;
  if (x.is_floating_point()) {
    for (const double number : x.to_vector<double>()) numbers.emplace_back(number);
  } else {
    for (const std::int64_t number : x.to_vector<std::int64_t>()) {
      numbers.emplace_back(x.dtype() == bool_ ? Scalar(number != 0) : Scalar(number));
    }
  }
  const Value* next = numbers.data();
  return nest(x.shape(), 0, next);
}

}  // namespace reel::eval
