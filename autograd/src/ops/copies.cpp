// The gradient of a copy is g itself: the engine gives it back the input's dtype, device and shape.

#include "ops/checks.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "tape/tensor_state.hpp"

namespace reel {

using namespace detail;

namespace {

Tensor copied_to(Call& call, Array out) {
  kernels::backend(out.device().is_cpu() ? call[0] : out).copy(out, call[0]);
  return call.result(std::move(out), [](const Tensor& g) { return g; });
}

Tensor overwrite(const Op& op, const Tensor& x, const Tensor& source, Site site) {
  // Only a copy may cross devices.
  const bool crosses =
      source.defined() && source.device() != x.device() && (source.dim() > 0 || !source.device().is_cpu());
  const Tensor near = crosses ? source.to(x.device(), site) : source;
  Call call(op, InPlace::into(x, site), x, near);
  if (!broadcasts_to(call[1].shape(), x.shape())) {
    fail("{}: {} does not broadcast to the destination's {}; reshape it", op.name, call[1].shape(),
         x.shape());
  }
  const Array* own = call.direct_destination(x.shape(), x.dtype());
  Array out = own ? *own : Array::empty_like(call[0]);
  call.backend().copy(out, call[1]);
  if (own) call.moves(out.numel() + call[1].numel(), out.dtype());
  return call.result(
      std::move(out), [](const Tensor& g) { return zeros_like(g); }, [](const Tensor& g) { return g; });
}

}  // namespace

Tensor to(const Tensor& x, DType dtype, Site site) { return to(x, x.device(), dtype, site); }
Tensor to(const Tensor& x, Device device, Site site) { return to(x, device, x.dtype(), site); }
Tensor to(const Tensor& x, const Tensor& other, Site site) {
  return to(x, other.device(), other.dtype(), site);
}

Tensor to(const Tensor& x, Device device, DType dtype, Site site) {
  static constexpr Op op{"to", "dx = g, converted back"};
  // A converted number must count as its dtype from here on.
  if (x.dtype() == dtype && x.device() == device && !x.state().is_number) return x;
  Call call(op, site, x);
  return copied_to(call, Array::empty_like(call[0], dtype, device));
}

Tensor clone(const Tensor& x, Site site) {
  static constexpr Op op{"clone", "dx = g"};
  Call call(op, site, x);
  return copied_to(call, Array::empty_like(call[0]));
}

Tensor contiguous(const Tensor& x, MemoryFormat format, Site site) {
  static constexpr Op op{"contiguous", "dx = g"};
  const bool is_laid_out = x.is_contiguous(format);
  if (is_laid_out && (format == contiguous_format || x.strides() == dense_strides(x.shape(), format)))
    return x;
  Call call(op, site, x);
  if (!is_laid_out) return copied_to(call, call.allocate(x.shape(), x.dtype(), format));
  // With one channel the bytes are already right, but convolutions go by the strides.
  return call.view(call[0].as_strided(x.shape(), dense_strides(x.shape(), format), x.storage_offset()),
                   [](const Tensor& g) { return g; });
}

Tensor copy_(const Tensor& x, const Tensor& source, Site site) {
  static constexpr Op op{"copy_", "dx = 0, dsource = g"};
  return overwrite(op, x, source, site);
}

Tensor fill_(const Tensor& x, const Operand& value, Site site) {
  static constexpr Op op{"fill_", "dx = 0, dvalue = sum(g)"};
  const Tensor& source = value.tensor();
  if (source.dim() != 0)
    fail("fill_: the value has the shape {}; give a number or a 0-d tensor, or use copy_", source.shape());
  if (source.state().is_number) require_fits(op.name, number_of(source), x.dtype());
  return overwrite(op, x, may_overwrite(x.array(), source.array()) ? source.clone(site) : source, site);
}

Tensor zero_(const Tensor& x, Site site) { return fill_(x, 0, site); }

}  // namespace reel
