#include "cpu/simd/batch_norm_loops.hpp"

#include <algorithm>

#include "reel/core/geometry.hpp"
#include "reel/core/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/batch_norm_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

/// Vectors at equal steps that share their per-channel values, which can so stay in registers. The lanes are
/// neighbouring channels, or, in a plane, all the same channel.
struct Strip {
  std::int64_t x, y;  // where the first input and result are
  std::int64_t count, x_step, y_step;
  std::int64_t valid;  // lanes
  std::int64_t channel;
  bool in_plane;
};

/// The pooling window, as offsets from its corner. With `side` known, its loops unroll.
template <int side>
struct Taps {
  Size2d size;
  std::int64_t row_step, column_step;

  HWY_INLINE std::int64_t rows() const { return side > 0 ? side : size.height; }
  HWY_INLINE std::int64_t columns() const { return side > 0 ? side : size.width; }
  HWY_INLINE std::int64_t at(std::int64_t row, std::int64_t column) const {
    return row * row_step + column * column_step;
  }
};

template <class T, int side, bool whole_vectors>
class StripPass {
  using V = Lanes<T>;
  using Kind = typename ChannelPass<T>::Kind;

 public:
  HWY_INLINE StripPass(const ChannelPass<T>& pass, const Strip& strip, const Taps<side>& taps)
      : pass_(pass),
        strip_(strip),
        taps_(taps),
        center_(per_channel(pass.center)),
        scale_(per_channel(pass.scale)),
        shift_(per_channel(pass.shift)) {}

  HWY_INLINE void run(T* first_sums, T* second_sums) const {
    switch (pass_.kind) {
      case Kind::moments: return moments(first_sums, second_sums);
      case Kind::forward: return forward();
      case Kind::grad_sums: return grad_sums(first_sums, second_sums);
      case Kind::input_grad: return input_grad();
    }
  }

 private:
  struct Winner {
    V z, centered, tap;
  };

  HWY_INLINE std::int64_t valid() const { return whole_vectors ? V::count : strip_.valid; }
  HWY_INLINE V per_channel(const T* values) const {
    if (!values) return 0;
    return strip_.in_plane ? V(values[strip_.channel]) : V::load(values + strip_.channel, valid());
  }
  HWY_INLINE void add_to(T* sums, V sum) const {
    T* const at = sums + strip_.channel;
    if (strip_.in_plane) {
      *at += sum_of_lanes(select(V::first(valid()), sum, V(0)));
    } else {
      (V::load(at, valid()) + sum).store(at, valid());
    }
  }
  HWY_INLINE V centered(std::int64_t at) const { return V::load(pass_.x + at, valid()) - center_; }

  /// The first largest z in the window at step i.
  HWY_INLINE Winner winner(std::int64_t i) const {
    const std::int64_t corner = strip_.x + i * strip_.x_step;
    const std::int64_t rows = taps_.rows();
    const std::int64_t columns = taps_.columns();
    const V first = centered(corner);
    Winner best{fma(first, scale_, shift_), first, 0};
#pragma GCC unroll 2
    for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (std::int64_t column = row == 0 ? 1 : 0; column < columns; ++column) {
        const V d = centered(corner + taps_.at(row, column));
        const V z = fma(d, scale_, shift_);
        const Mask<T> wins = (z > best.z) | isnan(z);
        best = {select(wins, z, best.z), select(wins, d, best.centered),
                select(wins, V(row * columns + column), best.tap)};
      }
    }
    return best;
  }

  HWY_INLINE V grad_at(std::int64_t i, V z) const {
    const V g = V::load(pass_.g + strip_.y + i * strip_.y_step, valid());
    return pass_.relu ? select(z <= 0, V(0), g) : g;
  }

  HWY_INLINE void moments(T* first_sums, T* second_sums) const {
    V sum = 0;
    V squares = 0;
    for (std::int64_t i = 0; i < strip_.count; ++i) {
      const V d = centered(strip_.x + i * strip_.x_step);
      sum = sum + d;
      squares = squares + d * d;  // a chain of additions is no slower than one of FMAs
    }
    add_to(first_sums, sum);
    add_to(second_sums, squares);
  }

  HWY_INLINE void forward() const {
    for (std::int64_t i = 0; i < strip_.count; ++i) {
      const V z = winner(i).z;
      (pass_.relu ? relu(z) : z).store(pass_.out + strip_.y + i * strip_.y_step, valid());
    }
  }

  HWY_INLINE void grad_sums(T* first_sums, T* second_sums) const {
    V sum = 0;
    V products = 0;
    for (std::int64_t i = 0; i < strip_.count; ++i) {
      const Winner best = winner(i);
      const V h = grad_at(i, best.z);
      sum = sum + h;
      products = fma(h, best.centered, products);
    }
    add_to(first_sums, sum);
    add_to(second_sums, products);
  }

  HWY_INLINE void input_grad() const {
    const V mean_grad = per_channel(pass_.mean_grad);
    const V slope = per_channel(pass_.slope);
    const std::int64_t rows = taps_.rows();
    const std::int64_t columns = taps_.columns();
    for (std::int64_t i = 0; i < strip_.count; ++i) {
      const Winner best = winner(i);
      const V h = grad_at(i, best.z);
#pragma GCC unroll 2
      for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
        for (std::int64_t column = 0; column < columns; ++column) {
          const std::int64_t at = strip_.x + i * strip_.x_step + taps_.at(row, column);
          V own = side == 1 ? h : select(best.tap == V(row * columns + column), h, V(0));
          if (pass_.slope) own = own - fma(centered(at), slope, mean_grad);
          (own * scale_).store(pass_.out + at, valid());
        }
      }
    }
  }

  // Copies, which the compiler knows that no store can change.
  ChannelPass<T> pass_;
  Strip strip_;
  Taps<side> taps_;
  V center_, scale_, shift_;
};

template <class T, int side, bool whole_vectors>
HWY_NOINLINE void run_strip_as(const ChannelPass<T>& pass, const ChannelUnits& units, const Strip& strip,
                               T* sums) {
  const Taps<side> taps{units.pool, units.length * units.pool.width * units.channels, units.channels};
  StripPass<T, side, whole_vectors>(pass, strip, taps).run(sums, sums ? sums + units.channels : nullptr);
}

template <class T>
HWY_INLINE void run_strip(const ChannelPass<T>& pass, const ChannelUnits& units, const Strip& strip,
                          T* sums) {
  if (strip.valid >= Lanes<T>::count && units.pool == 1)
    return run_strip_as<T, 1, true>(pass, units, strip, sums);
  if (strip.valid >= Lanes<T>::count && units.pool == 2)
    return run_strip_as<T, 2, true>(pass, units, strip, sums);
  run_strip_as<T, 0, false>(pass, units, strip, sums);
}

template <class T>
HWY_INLINE void fetch_ahead(const T* from, std::int64_t count) {
  prefetch(from, 0, count * std::int64_t{sizeof(T)});
}

template <class T>
void run_channel_pass(const ChannelPass<T>& pass, const ChannelUnits& units, std::int64_t begin,
                      std::int64_t end, T* sums) {
  constexpr std::int64_t lanes = Lanes<T>::count;
  const std::int64_t channels = units.channels;
  const std::int64_t origin = units.result_start(begin);
  for (std::int64_t unit = begin; unit < end; ++unit) {
    if (units.plane == 1) {
      const std::int64_t y = unit * units.length * channels - origin;
      const std::int64_t x = y * units.pool.height * units.pool.width;
      const std::int64_t count = std::min(units.length, units.pixels - unit * units.length);
      const std::int64_t inputs = units.length * units.pool.height * units.pool.width;
      for (std::int64_t c = 0; c < channels; c += lanes) {
        // A strip takes a little of every cache line, which the CPU does not see as a stream. So each asks
        // for its share of the next unit.
        if (unit + 1 < end) {
          fetch_ahead(pass.x + x + (channels + c) * inputs, lanes * inputs);
          if (pass.g) fetch_ahead(pass.g + y + (channels + c) * units.length, lanes * units.length);
          if (pass.kind == ChannelPass<T>::Kind::input_grad)
            fetch_ahead(pass.out + x + (channels + c) * inputs, lanes * inputs);
        }
        run_strip(pass, units,
                  {x + c, y + c, count, units.pool.width * channels, channels, channels - c, c, false}, sums);
      }
    } else {
      const std::int64_t parts = ceil_div(units.plane, units.length);
      const std::int64_t start = unit % parts * units.length;
      const std::int64_t length = std::min(units.length, units.plane - start);
      const std::int64_t at = unit / parts * units.plane + start - origin;
      const std::int64_t tail = at + length / lanes * lanes;
      const std::int64_t channel = unit / parts % channels;
      constexpr std::int64_t most_steps = 256;  // a longer chain of additions loses digits
      for (std::int64_t from = at; from < tail; from += most_steps * lanes) {
        run_strip(
            pass, units,
            {from, from, std::min(most_steps, (tail - from) / lanes), lanes, lanes, lanes, channel, true},
            sums);
      }
      if (tail < at + length)
        run_strip(pass, units, {tail, tail, 1, 0, 0, length % lanes, channel, true}, sums);
    }
  }
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {

template <class T>
void run_channel_pass(const ChannelPass<T>& pass, const ChannelUnits& units, std::int64_t begin,
                      std::int64_t end, T* sums) {
  REEL_SIMD(run_channel_pass<T>)(pass, units, begin, end, sums);
}

template void run_channel_pass(const ChannelPass<float>&, const ChannelUnits&, std::int64_t, std::int64_t,
                               float*);
template void run_channel_pass(const ChannelPass<double>&, const ChannelUnits&, std::int64_t, std::int64_t,
                               double*);

}  // namespace reel::kernels::cpu
#endif
