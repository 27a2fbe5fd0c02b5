// torch.nn: the layers with weights, pooling and reshaping

#include "binding.hpp"
#include "module_object.hpp"
#include "reel/nn/batch_norm.hpp"
#include "reel/nn/conv.hpp"
#include "reel/nn/embedding.hpp"
#include "reel/nn/flatten.hpp"
#include "reel/nn/linear.hpp"
#include "reel/nn/normalization.hpp"
#include "reel/nn/pooling.hpp"
#include "sizes.hpp"

namespace reel::eval {
namespace {

/// With the device and the dtype that the call names.
template <class Options>
Options placed(const Arguments& a, Options options) {
  options.device = a.options().device;
  options.dtype = a.dtype().value_or(float32);
  return options;
}

nn::PaddingMode padding_mode(const Sizes& sizes) {
  return nn::PaddingMode{sizes.a.choice(8, sizes.op, {"zeros", "reflect", "replicate", "circular"})};
}

Value conv1d_layer(const Arguments& a) {
  const Sizes sizes{a, "Conv1d"};
  const Padding padding = a[4].string() ? sizes.named_padding(4) : sizes.one(4);
  const nn::Conv1dOptions options{sizes.one(3), padding,   sizes.one(5),
                                  a.integer(6), a.flag(7), padding_mode(sizes)};
  return make_module(a, nn::Conv1d(a.integer(0), a.integer(1), sizes.one(2), placed(a, options)));
}

Value conv2d_layer(const Arguments& a) {
  const Sizes sizes{a, "Conv2d"};
  const Padding padding = a[4].string() ? sizes.named_padding(4) : sizes.two(4);
  const nn::Conv2dOptions options{sizes.two(3), padding,   sizes.two(5),
                                  a.integer(6), a.flag(7), padding_mode(sizes)};
  return make_module(a, nn::Conv2d(a.integer(0), a.integer(1), sizes.two(2), placed(a, options)));
}

Value transposed_layer(const Arguments& a) {
  const Sizes sizes{a, "ConvTranspose2d"};
  const nn::ConvTranspose2dOptions options{sizes.two(3), sizes.two(4), sizes.two(5),
                                           a.integer(6), a.flag(7),    sizes.two(8)};
  return make_module(a, nn::ConvTranspose2d(a.integer(0), a.integer(1), sizes.two(2), placed(a, options)));
}

Value max_pool1d_layer(const Arguments& a) {
  const Sizes sizes{a, "MaxPool1d"};
  return make_module(
      a, nn::MaxPool1d(sizes.one(0), {sizes.one_or_none(1), sizes.one(2), sizes.one(3), a.flag(4)}));
}

Value max_pool2d_layer(const Arguments& a) {
  const Sizes sizes{a, "MaxPool2d"};
  return make_module(
      a, nn::MaxPool2d(sizes.two(0), {sizes.two_or_none(1), sizes.two(2), sizes.two(3), a.flag(4)}));
}

Value avg_pool1d_layer(const Arguments& a) {
  const Sizes sizes{a, "AvgPool1d"};
  return make_module(a,
                     nn::AvgPool1d(sizes.one(0), {sizes.one_or_none(1), sizes.one(2), a.flag(3), a.flag(4)}));
}

Value avg_pool2d_layer(const Arguments& a) {
  const Sizes sizes{a, "AvgPool2d"};
  return make_module(a, nn::AvgPool2d(sizes.two(0), {sizes.two_or_none(1), sizes.two(2), a.flag(3), a.flag(4),
                                                     a.optional_integer(5)}));
}

#define REEL_CONV(name, padding, make)                                                                       \
  REEL_BIND(                                                                                                 \
      name "(int in_channels, int out_channels, ints kernel_size, ints stride=1, " padding                   \
           ", ints dilation=1, int groups=1, bool bias=True, str padding_mode='zeros', " REEL_PLACEMENT ")", \
      make(a))
#define REEL_POOL "(ints kernel_size, ints? stride=None, ints padding=0, "
#define REEL_MAX_POOL REEL_POOL "ints dilation=1, *, bool ceil_mode=False)"
#define REEL_AVG_POOL REEL_POOL "bool ceil_mode=False, bool count_include_pad=True"
#define REEL_ADAPTIVE(name, axes) REEL_BIND_MODULE(name, "ints output_size", Sizes{a, #name}.axes(0))
#define REEL_BATCH_NORM(name)                                                                        \
  REEL_BIND_MODULE(name,                                                                             \
                   "int num_features, float eps=1e-05, float? momentum=0.1, bool affine=True, bool " \
                   "track_running_stats=True, " REEL_PLACEMENT,                                      \
                   a.integer(0),                                                                     \
                   placed(a, nn::BatchNorm2dOptions{a.real(1), a.optional_real(2), a.flag(3), a.flag(4)}))

constexpr Binding bindings[] = {
    REEL_BIND_MODULE(Linear, "int in_features, int out_features, bool bias=True, " REEL_PLACEMENT,
                     a.integer(0), a.integer(1), placed(a, nn::LinearOptions{a.flag(2)})),
    REEL_BIND_MODULE(
        Embedding,
        "int num_embeddings, int embedding_dim, int? padding_idx=None, float? max_norm=None, float "
        "norm_type=2.0, bool scale_grad_by_freq=False, *, " REEL_PLACEMENT,
        a.integer(0), a.integer(1),
        placed(a, nn::EmbeddingOptions{a.optional_integer(2), a.optional_real(3), a.real(4), a.flag(5)})),
    REEL_CONV("Conv1d", "ints padding=0", conv1d_layer),
    REEL_CONV("Conv1d", "str padding", conv1d_layer),
    REEL_CONV("Conv2d", "ints padding=0", conv2d_layer),
    REEL_CONV("Conv2d", "str padding", conv2d_layer),
    REEL_BIND(
        "ConvTranspose2d(int in_channels, int out_channels, ints kernel_size, ints stride=1, ints padding=0, "
        "ints output_padding=0, int groups=1, bool bias=True, ints dilation=1, *, " REEL_PLACEMENT ")",
        transposed_layer(a)),

    REEL_BATCH_NORM(BatchNorm1d),
    REEL_BATCH_NORM(BatchNorm2d),
    REEL_BIND_MODULE(LayerNorm,
                     "ints normalized_shape, float eps=1e-05, bool elementwise_affine=True, bool "
                     "bias=True, " REEL_PLACEMENT,
                     a.dims(0), placed(a, nn::LayerNormOptions{a.real(1), a.flag(2), a.flag(3)})),
    REEL_BIND_MODULE(GroupNorm,
                     "int num_groups, int num_channels, float eps=1e-05, bool affine=True, " REEL_PLACEMENT,
                     a.integer(0), a.integer(1), placed(a, nn::GroupNormOptions{a.real(2), a.flag(3)})),
    REEL_BIND_MODULE(RMSNorm,
                     "ints normalized_shape, float? eps=None, bool elementwise_affine=True, " REEL_PLACEMENT,
                     a.dims(0), placed(a, nn::RMSNormOptions{a.optional_real(1), a.flag(2)})),

    REEL_BIND("MaxPool1d" REEL_MAX_POOL, max_pool1d_layer(a)),
    REEL_BIND("MaxPool2d" REEL_MAX_POOL, max_pool2d_layer(a)),
    REEL_BIND("AvgPool1d" REEL_AVG_POOL ")", avg_pool1d_layer(a)),
    REEL_BIND("AvgPool2d" REEL_AVG_POOL ", int? divisor_override=None)", avg_pool2d_layer(a)),
    REEL_ADAPTIVE(AdaptiveAvgPool1d, one),
    REEL_ADAPTIVE(AdaptiveMaxPool1d, one),
    REEL_ADAPTIVE(AdaptiveAvgPool2d, two),
    REEL_ADAPTIVE(AdaptiveMaxPool2d, two),

    REEL_BIND_MODULE(Flatten, "int start_dim=1, int end_dim=-1", a.integer(0), a.integer(1)),
    REEL_BIND_MODULE(Unflatten, "int dim, ints unflattened_size", a.integer(0), a.dims(1)),
};

}  // namespace

std::span<const Binding> nn_layer_bindings() { return bindings; }

}  // namespace reel::eval
