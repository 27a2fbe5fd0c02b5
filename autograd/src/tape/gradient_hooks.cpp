#include "reel/autograd/gradient_hooks.hpp"

#include <algorithm>

#include "tape/attachments.hpp"
#include "tape/tensor_state.hpp"

namespace reel::detail {

bool has_gradient_hooks(const Tensor& tensor) {
  const Edge& edge = edge_of(tensor.state());
  if (!edge || !edge.node->attachments) return false;
  return std::ranges::any_of(edge.node->attachments->hooks, [&](const Ref<Hook>& hook) {
    return !hook->removed && hook->result == edge.result;
  });
}

}  // namespace reel::detail
