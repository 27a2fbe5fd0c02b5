// A sparse tensor as PyTorch prints it.

#include <ostream>

#include "reel/autograd/sparse.hpp"
#include "reel/core/fail.hpp"

namespace reel {
namespace {

constexpr std::string_view margin = "       ";

std::string as_tuple(const Shape& shape) {
  const std::string list = to_string(shape);
  return text("({}{})", list.substr(1, list.size() - 2), shape.size() == 1 ? "," : "");
}

/// "NAME=tensor([...])" on lines of its own, without what the whole tensor tells: its dtype and device.
std::string part(std::string_view name, const Tensor& tensor) {
  const std::string whole = to_string(tensor);
  std::string lines = text("{}=", name);
  for (const char letter : whole.substr(0, whole.rfind(']') + 1)) {
    if (lines.ends_with('\n') && letter != '\n') lines.append(margin.size() + name.size() + 1, ' ');
    lines += letter;
  }
  return text("{}{}),\n{}", lines, tensor.numel() == 0 ? ", size=" + as_tuple(tensor.shape()) : "", margin);
}

}  // namespace

std::string to_string(const SparseTensor& tensor) {
  const Tensor values = tensor.stored_values();
  std::string out = "tensor(" + part("indices", tensor.stored_indices()) + part("values", values);
  if (!tensor.device().is_cpu()) out += text("device='{}', ", tensor.device());
  out += text("size={}, nnz={}, ", as_tuple(tensor.shape()), tensor.nnz());
  if (const DType dtype = tensor.dtype(); dtype != float32 && dtype != int64 && dtype != bool_)
    out += text("dtype=torch.{}, ", dtype);
  out += "layout=torch.sparse_coo";
  if (const GradFn node = values.grad_fn()) return text("{}, grad_fn=<{}>)", out, node->name());
  return out + (values.requires_grad() ? ", requires_grad=True)" : ")");
}

std::ostream& operator<<(std::ostream& out, const SparseTensor& tensor) { return out << to_string(tensor); }

}  // namespace reel
