// torch.nn.functional: convolution, pooling and resizing

#include "binding.hpp"
#include "reel/autograd/ops/functional/convolution.hpp"
#include "reel/autograd/ops/functional/pooling.hpp"
#include "reel/autograd/ops/functional/resizing.hpp"
#include "sizes.hpp"

namespace reel::eval {
namespace {

Tensor convolve_signals(const Arguments& a) {
  const Sizes sizes{a, "conv1d"};
  const Padding padding = a[4].string() ? sizes.named_padding(4) : sizes.one(4);
  return conv1d(a.input(), a.tensor(1), a.tensor(2), {sizes.one(3), padding, sizes.one(5), a.integer(6)});
}

Tensor convolve_images(const Arguments& a) {
  const Sizes sizes{a, "conv2d"};
  const Padding padding = a[4].string() ? sizes.named_padding(4) : sizes.two(4);
  return conv2d(a.input(), a.tensor(1), a.tensor(2), {sizes.two(3), padding, sizes.two(5), a.integer(6)});
}

Tensor convolve_transposed(const Arguments& a) {
  const Sizes sizes{a, "conv_transpose2d"};
  return conv_transpose2d(a.input(), a.tensor(1), a.tensor(2),
                          {sizes.two(3), sizes.two(4), sizes.two(5), a.integer(6), sizes.two(7)});
}

Value as_tuple(const ValuesAndIndices& result) { return make_tuple({result.values, result.indices}); }

Value max_pool_signals(const Arguments& a) {
  const Sizes sizes{a, "max_pool1d"};
  const MaxPool1dOptions options{sizes.one_or_none(2), sizes.one(3), sizes.one(4), a.flag(5)};
  if (a.flag(6)) return as_tuple(max_pool1d_with_indices(a.input(), sizes.one(1), options));
  return max_pool1d(a.input(), sizes.one(1), options);
}

Value max_pool_images(const Arguments& a) {
  const Sizes sizes{a, "max_pool2d"};
  const MaxPool2dOptions options{sizes.two_or_none(2), sizes.two(3), sizes.two(4), a.flag(5)};
  if (a.flag(6)) return as_tuple(max_pool2d_with_indices(a.input(), sizes.two(1), options));
  return max_pool2d(a.input(), sizes.two(1), options);
}

Tensor average_signals(const Arguments& a) {
  const Sizes sizes{a, "avg_pool1d"};
  return avg_pool1d(a.input(), sizes.one(1), {sizes.one_or_none(2), sizes.one(3), a.flag(4), a.flag(5)});
}

Tensor average_images(const Arguments& a) {
  const Sizes sizes{a, "avg_pool2d"};
  return avg_pool2d(a.input(), sizes.two(1),
                    {sizes.two_or_none(2), sizes.two(3), a.flag(4), a.flag(5), a.optional_integer(6)});
}

ScaleFactor scale_factor(const Arguments& a, int i) {
  if (!a[i].sequence()) return a[i].is_none() ? ScaleFactor() : ScaleFactor(a.real(i));
  std::vector<double> factors;
  for (const Value& item : a[i].sequence()->items()) factors.push_back(item.as<Scalar>()->to<double>());
  return factors;
}

Tensor resize(const Arguments& a) {
  const InterpolateMode mode{a.choice(
      3, "interpolate", {"nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"})};
  return interpolate(a.input(), {a.dims(1), scale_factor(a, 2), mode, a.flag(4), a.flag(5), a.flag(6)});
}

Tensor add_border(const Arguments& a) {
  const PadMode mode{a.choice(2, "pad", {"constant", "reflect", "replicate", "circular"})};
  return pad(a.input(), a.integers(1), {mode, a[3].is_none() ? Scalar(0) : a.scalar(3)});
}

#define REEL_CONV(name, padding, run)                                                       \
  REEL_BIND(name "(Tensor input, Tensor weight, Tensor? bias=None, ints stride=1, " padding \
                 ", ints dilation=1, int groups=1)",                                        \
            run(a))
#define REEL_POOL "(Tensor input, ints kernel_size, ints? stride=None, ints padding=0, "
#define REEL_MAX_POOL REEL_POOL "ints dilation=1, bool ceil_mode=False, bool return_indices=False)"
#define REEL_AVG_POOL REEL_POOL "bool ceil_mode=False, bool count_include_pad=True"
#define REEL_INTERPOLATE(scale_factor)                                                            \
  REEL_BIND("interpolate(Tensor input, ints? size=None, " scale_factor                            \
            ", str mode='nearest', "                                                              \
            "bool? align_corners=None, bool? recompute_scale_factor=None, bool antialias=False)", \
            resize(a))
#define REEL_ADAPTIVE_2D(name, type) \
  REEL_BIND(#name "(Tensor input, " type " output_size)", name(a.input(), Sizes{a, #name}.output_size()))
#define REEL_ADAPTIVE_1D(name) \
  REEL_BIND(#name "(Tensor input, ints output_size)", name(a.input(), Sizes{a, #name}.one(1)))

constexpr Binding bindings[] = {
    REEL_CONV("conv1d", "ints padding=0", convolve_signals),
    REEL_CONV("conv1d", "str padding", convolve_signals),
    REEL_CONV("conv2d", "ints padding=0", convolve_images),
    REEL_CONV("conv2d", "str padding", convolve_images),
    REEL_BIND(
        "conv_transpose2d(Tensor input, Tensor weight, Tensor? bias=None, ints stride=1, ints padding=0, "
        "ints output_padding=0, int groups=1, ints dilation=1)",
        convolve_transposed(a)),
    REEL_BIND("max_pool1d" REEL_MAX_POOL, max_pool_signals(a)),
    REEL_BIND("max_pool2d" REEL_MAX_POOL, max_pool_images(a)),
    REEL_BIND("avg_pool1d" REEL_AVG_POOL ")", average_signals(a)),
    REEL_BIND("avg_pool2d" REEL_AVG_POOL ", int? divisor_override=None)", average_images(a)),
    REEL_ADAPTIVE_1D(adaptive_avg_pool1d),
    REEL_ADAPTIVE_1D(adaptive_max_pool1d),
    REEL_ADAPTIVE_2D(adaptive_avg_pool2d, "int"),
    REEL_ADAPTIVE_2D(adaptive_avg_pool2d, "list"),
    REEL_ADAPTIVE_2D(adaptive_max_pool2d, "int"),
    REEL_ADAPTIVE_2D(adaptive_max_pool2d, "list"),
    REEL_INTERPOLATE("float? scale_factor=None"),
    REEL_INTERPOLATE("numbers scale_factor"),
    REEL_BIND("pad(Tensor input, ints pad, str mode='constant', Scalar? value=None)", add_border(a)),
};

}  // namespace

std::span<const Binding> image_bindings() { return bindings; }

}  // namespace reel::eval
