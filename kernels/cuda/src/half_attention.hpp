#pragma once

#include "reel/kernels/arguments.hpp"

// Attention in a 16-bit dtype, on the tensor cores. As in PyTorch's fused kernels, the weights and their
// gradients are rounded to that dtype before they are multiplied.

namespace reel::kernels::cuda {

/// Whether the card can, and the widths are multiples of 8 up to 128.
bool suits_tensor_cores(const Attention& attention);

// As the back end's, for arrays that are not empty.
void half_attention(const Array& out, const Array& softmax, const Attention& attention);
void half_attention_grad(const AttentionGrads& grads, const Array& grad, const Array& out,
                         const Array& softmax, const Attention& attention);

}  // namespace reel::kernels::cuda
