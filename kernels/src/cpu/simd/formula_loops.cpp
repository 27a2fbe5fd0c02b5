// One vector loop for each formula and compute type.

#include "cpu/simd/formula_loops.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/formula_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define REEL_FORMULA(name, types, inputs, ...) \
  struct name##_formula {                      \
    template <class V>                         \
    static HWY_INLINE V apply inputs {         \
      return __VA_ARGS__;                      \
    }                                          \
    template <class V>                         \
    static void signature inputs;              \
  };
#define REEL_STEP(name, inputs, ...) \
  template <class V>                 \
  HWY_INLINE V name inputs {         \
    return __VA_ARGS__;              \
  }
#include "reel/kernels/formulas.inc"
#undef REEL_FORMULA
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

/// Whole vectors only. An input moves on by its step, which is 0 where it repeats.
template <class T>
using VectorLoop = void (*)(T* out, const T* const* inputs, const std::int64_t* steps, std::int64_t vectors);

template <class F, class T, std::size_t... index>
void vector_loop(T* out, const T* const* inputs, const std::int64_t* steps, std::int64_t vectors) {
  const T* at[] = {inputs[index]...};
  const std::int64_t step[] = {steps[index]...};
#pragma GCC unroll 2
  for (; vectors > 0; --vectors, out += Lanes<T>::count) {
    F::apply(Lanes<T>::load(at[index])...).store(out);
    ((at[index] += step[index]), ...);
  }
}

template <class... Parameters>
std::index_sequence_for<Parameters...> indices_of(void (*)(Parameters...));

template <class F, class T, bool defined, std::size_t... index>
constexpr VectorLoop<T> loop_if(std::index_sequence<index...>) {
  if constexpr (defined) {
    return vector_loop<F, T, index...>;
  } else {
    return nullptr;
  }
}

template <class T>
void apply_formula(Formula formula, const Run<T>& run) {
  constexpr bool numbers = true;
  constexpr bool floats = std::is_floating_point_v<T>;
  constexpr bool integers = !floats;
  static constexpr VectorLoop<T> loops[] = {
#define REEL_FORMULA(name, types, ...) \
  loop_if<name##_formula, T, types>(decltype(indices_of(name##_formula::signature<T>))()),
#include "reel/kernels/formulas.inc"
#undef REEL_FORMULA
  };
  const VectorLoop<T> loop = loops[static_cast<int>(formula)];

  using V = Lanes<T>;
  HWY_ALIGN T spare[most_formula_inputs + 1][V::count];
  const T* inputs[most_formula_inputs];
  std::int64_t steps[most_formula_inputs] = {};
  const auto left = static_cast<std::int64_t>(static_cast<std::uint64_t>(run.length) % V::count);
  const std::int64_t whole = run.length - left;
  if (whole > 0) {
    for (int i = 0; i < run.input_count; ++i) {
      if (run.repeats[i]) V(*run.inputs[i]).store(spare[i]);
      inputs[i] = run.repeats[i] ? spare[i] : run.inputs[i];
      steps[i] = run.repeats[i] ? 0 : V::count;
    }
    loop(run.out, inputs, steps, whole / V::count);
  }
  if (left == 0) return;

  // The tail goes through the same loop, as one padded vector, and so gets the same bits.
  for (int i = 0; i < run.input_count; ++i) {
    if (!run.repeats[i]) {
      V::load(run.inputs[i] + whole, left).store(spare[i]);
    } else if (whole == 0) {
      V(*run.inputs[i]).store(spare[i]);
    }
    inputs[i] = spare[i];
  }
  loop(spare[most_formula_inputs], inputs, steps, 1);
  V::load(spare[most_formula_inputs]).store(run.out + whole, left);
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {

template <class T>
void apply_formula(Formula formula, const Run<T>& run) {
  REEL_SIMD(apply_formula<T>)(formula, run);
}

template void apply_formula(Formula, const Run<float>&);
template void apply_formula(Formula, const Run<double>&);
template void apply_formula(Formula, const Run<std::int64_t>&);

}  // namespace reel::kernels::cpu
#endif
