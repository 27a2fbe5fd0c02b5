#pragma once

#include "reel/autograd/ops/common.hpp"

// Copying, converting, overwriting, and drawing random numbers by a tensor.

namespace reel {

/// Each `to` returns x itself when nothing changes, and otherwise keeps the order in memory.
Tensor to(const Tensor& x, DType dtype, Site site = {});
Tensor to(const Tensor& x, Device device, Site site = {});
Tensor to(const Tensor& x, Device device, DType dtype, Site site = {});
/// To other's device and dtype.
Tensor to(const Tensor& x, const Tensor& other, Site site = {});
/// `to`, but throws Error if a value would overflow or wrap, or is NaN or infinite and `dtype` cannot hold
/// that. Rounding is no fault. It reads from the device, unless `dtype` has room for all of x's dtype.
Tensor checked_to(const Tensor& x, DType dtype, Site site = {});
/// x itself, or a copy, that is dense in the given format.
Tensor contiguous(const Tensor& x, MemoryFormat format = contiguous_format, Site site = {});
/// A copy in memory of its own, through which gradients pass.
Tensor clone(const Tensor& x, Site site = {});

/// Overwrites x with `source`, which is broadcast and converted.
Tensor copy_(const Tensor& x, const Tensor& source, Site site = {});
/// The value is a number or a 0-d tensor.
Tensor fill_(const Tensor& x, const Operand& value, Site site = {});
/// Fills x with 0.
Tensor zero_(const Tensor& x, Site site = {});
/// Fills x with uniform random numbers.
Tensor uniform_(const Tensor& x, double from = 0, double to = 1, Generator* generator = nullptr,
                Site site = {});
/// Fills x with normal random numbers.
Tensor normal_(const Tensor& x, double mean = 0, double std = 1, Generator* generator = nullptr,
               Site site = {});
/// 1 with probability p, else 0.
Tensor bernoulli_(const Tensor& x, double p = 0.5, Generator* generator = nullptr, Site site = {});

/// 1 with each element's probability, else 0.
Tensor bernoulli(const Tensor& probabilities, Generator* generator = nullptr, Site site = {});
/// Draws `count` places in each row, with chances in proportion to its weights, [classes] or [rows, classes].
Tensor multinomial(const Tensor& weights, std::int64_t count, Flag replacement = false,
                   Generator* generator = nullptr, Site site = {});

namespace detail {

template <class Self>
class CopyMethods {
 public:
  Self to(DType dtype, Site site = {}) const { return reel::to(self(), dtype, site); }
  Self to(Device device, Site site = {}) const { return reel::to(self(), device, site); }
  Self to(Device device, DType dtype, Site site = {}) const { return reel::to(self(), device, dtype, site); }
  Self to(const Tensor& other, Site site = {}) const { return reel::to(self(), other, site); }
  Self checked_to(DType dtype, Site site = {}) const { return reel::checked_to(self(), dtype, site); }
  Self contiguous(MemoryFormat format = contiguous_format, Site site = {}) const {
    return reel::contiguous(self(), format, site);
  }
  Self clone(Site site = {}) const { return reel::clone(self(), site); }
  Self copy_(const Tensor& source, Site site = {}) const { return reel::copy_(self(), source, site); }
  Self fill_(const Operand& value, Site site = {}) const { return reel::fill_(self(), value, site); }
  Self zero_(Site site = {}) const { return reel::zero_(self(), site); }
  Self uniform_(double from = 0, double to = 1, Generator* generator = nullptr, Site site = {}) const {
    return reel::uniform_(self(), from, to, generator, site);
  }
  Self normal_(double mean = 0, double std = 1, Generator* generator = nullptr, Site site = {}) const {
    return reel::normal_(self(), mean, std, generator, site);
  }
  Self bernoulli_(double p = 0.5, Generator* generator = nullptr, Site site = {}) const {
    return reel::bernoulli_(self(), p, generator, site);
  }
  Self bernoulli(Generator* generator = nullptr, Site site = {}) const {
    return reel::bernoulli(self(), generator, site);
  }
  Self multinomial(std::int64_t count, Flag replacement = false, Generator* generator = nullptr,
                   Site site = {}) const {
    return reel::multinomial(self(), count, replacement, generator, site);
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace detail
}  // namespace reel
