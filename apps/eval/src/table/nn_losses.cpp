// torch.nn: losses. PyTorch's deprecated `size_average` and `reduce` come before the starred parameters.

#include "binding.hpp"
#include "module_object.hpp"
#include "reduction_argument.hpp"
#include "reel/nn/losses.hpp"

namespace reel::eval {
namespace {

constexpr Binding bindings[] = {
    REEL_BIND_MODULE(
        CrossEntropyLoss,
        "Tensor? weight=None, *, int ignore_index=-100, str reduction='mean', float label_smoothing=0.0",
        CrossEntropyOptions{a.tensor(0), a.integer(1), reduction(a, 2, "CrossEntropyLoss"), a.real(3)}),
    REEL_BIND_MODULE(NLLLoss, "Tensor? weight=None, *, int ignore_index=-100, str reduction='mean'",
                     NllLossOptions{a.tensor(0), a.integer(1), reduction(a, 2, "NLLLoss")}),
    REEL_BIND_MODULE(MSELoss, "*, str reduction='mean'", LossOptions{reduction(a, 0, "MSELoss")}),
    REEL_BIND_MODULE(L1Loss, "*, str reduction='mean'", LossOptions{reduction(a, 0, "L1Loss")}),
    REEL_BIND_MODULE(SmoothL1Loss, "*, str reduction='mean', float beta=1.0",
                     SmoothL1LossOptions{reduction(a, 0, "SmoothL1Loss"), a.real(1)}),
    REEL_BIND_MODULE(HuberLoss, "str reduction='mean', float delta=1.0",
                     HuberLossOptions{reduction(a, 0, "HuberLoss"), a.real(1)}),
    REEL_BIND_MODULE(BCELoss, "Tensor? weight=None, *, str reduction='mean'",
                     BceOptions{a.tensor(0), reduction(a, 1, "BCELoss")}),
    REEL_BIND_MODULE(BCEWithLogitsLoss,
                     "Tensor? weight=None, *, str reduction='mean', Tensor? pos_weight=None",
                     BceWithLogitsOptions{a.tensor(0), reduction(a, 1, "BCEWithLogitsLoss"), a.tensor(2)}),
    REEL_BIND_MODULE(KLDivLoss, "*, str reduction='mean', bool log_target=False",
                     KlDivOptions{reduction(a, 0, "KLDivLoss"), a.flag(1)}),
};

}  // namespace

std::span<const Binding> nn_loss_bindings() { return bindings; }

}  // namespace reel::eval
