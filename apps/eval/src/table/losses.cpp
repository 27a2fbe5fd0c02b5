// torch.nn.functional: losses and distances

#include "reel/autograd/ops/functional/losses.hpp"

#include "binding.hpp"
#include "reduction_argument.hpp"
#include "reel/autograd/ops/functional/distances.hpp"

namespace reel::eval {
namespace {

// PyTorch's deprecated `size_average` and `reduce` come before the starred parameters.
constexpr Binding bindings[] = {
    REEL_BIND("cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, "
              "str reduction='mean', float label_smoothing=0.0)",
              cross_entropy(a.input(), a.tensor(1),
                            {a.tensor(2), a.integer(3), reduction(a, 4, "cross_entropy"), a.real(5)})),
    REEL_BIND("nll_loss(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, str "
              "reduction='mean')",
              nll_loss(a.input(), a.tensor(1), {a.tensor(2), a.integer(3), reduction(a, 4, "nll_loss")})),
    REEL_BIND("mse_loss(Tensor input, Tensor target, *, str reduction='mean', Tensor? weight=None)",
              mse_loss(a.input(), a.tensor(1), {reduction(a, 2, "mse_loss"), a.tensor(3)})),
    REEL_BIND("l1_loss(Tensor input, Tensor target, *, str reduction='mean', Tensor? weight=None)",
              l1_loss(a.input(), a.tensor(1), {reduction(a, 2, "l1_loss"), a.tensor(3)})),
    REEL_BIND("smooth_l1_loss(Tensor input, Tensor target, *, str reduction='mean', float beta=1.0)",
              smooth_l1_loss(a.input(), a.tensor(1), {reduction(a, 2, "smooth_l1_loss"), a.real(3)})),
    REEL_BIND(
        "huber_loss(Tensor input, Tensor target, str reduction='mean', float delta=1.0, Tensor? weight=None)",
        huber_loss(a.input(), a.tensor(1), {reduction(a, 2, "huber_loss"), a.real(3), a.tensor(4)})),
    REEL_BIND(
        "binary_cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, str reduction='mean')",
        binary_cross_entropy(a.input(), a.tensor(1), {a.tensor(2), reduction(a, 3, "binary_cross_entropy")})),
    REEL_BIND("binary_cross_entropy_with_logits(Tensor input, Tensor target, Tensor? weight=None, *, "
              "str reduction='mean', Tensor? pos_weight=None)",
              binary_cross_entropy_with_logits(
                  a.input(), a.tensor(1),
                  {a.tensor(2), reduction(a, 3, "binary_cross_entropy_with_logits"), a.tensor(4)})),
    REEL_BIND("kl_div(Tensor input, Tensor target, *, str reduction='mean', bool log_target=False)",
              kl_div(a.input(), a.tensor(1), {reduction(a, 2, "kl_div"), a.flag(3)})),
    REEL_BIND("normalize(Tensor input, float p=2.0, ints? dim=1, float eps=1e-12)",
              normalize(a.input(), {a.real(1), a.dims(2), a.real(3)})),
    REEL_BIND("cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08)",
              cosine_similarity(a.input(), a.tensor(1), {a.integer(2), a.real(3)})),
};

}  // namespace

std::span<const Binding> loss_bindings() { return bindings; }

}  // namespace reel::eval
