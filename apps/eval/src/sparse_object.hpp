#pragma once

#include <span>

#include "value.hpp"

namespace reel::eval {

struct Binding;
std::span<const Binding> sparse_bindings();

/// Whether it is a tensor of the layout `torch.sparse_coo`.
bool is_sparse(const Value& value);
/// `a @ b`, for a sparse tensor and a dense one in either order. None for other operands.
Value sparse_product(const Value& a, const Value& b);

}  // namespace reel::eval
