#include <cmath>

#include "against_cpu.hpp"

using namespace reel;
using namespace reel::test;

namespace {

struct Sizes {
  std::int64_t batch, heads, queries, keys, width, value_width;

  Shape of(std::int64_t rows, std::int64_t columns) const { return {batch, heads, rows, columns}; }
  Shape scores() const { return of(queries, keys); }
};

/// With the heads inside the rows in memory, as when they are cut from one projection.
Array room_in_heads(const Side& side, const Shape& shape, DType dtype) {
  return side.room({shape[0], shape[2], shape[1], shape[3]}, dtype).transpose(1, 2);
}

kernels::Attention with_inputs(kernels::Attention attention, const Sizes& sizes, DType dtype) {
  attention.query = random_array(sizes.of(sizes.queries, sizes.width), dtype, Layout::channels_last);
  attention.key = random_array(sizes.of(sizes.keys, sizes.width), dtype);
  attention.value = random_array(sizes.of(sizes.keys, sizes.value_width), dtype, Layout::stepped);
  return attention;
}

void check_attention(const Sizes& sizes, DType dtype, const kernels::Attention& options) {
  INFO(dtype, " ", sizes.scores(), " widths ", sizes.width, " and ", sizes.value_width);
  const kernels::Attention given = with_inputs(options, sizes, dtype);
  const Array grad = random_array(sizes.of(sizes.queries, sizes.value_width), dtype, Layout::reversed);
  Array out_of_cpu;
  check_against_cpu([&](const Side& side) -> std::vector<Array> {
    kernels::Attention attention = given;
    for (Array* each : {&attention.query, &attention.key, &attention.value, &attention.mask})
      *each = side(*each);
    const Array out = room_in_heads(side, grad.shape(), dtype);
    const Array softmax = side.room(sizes.of(sizes.queries, 2), compute_type(dtype));
    side.backend().attention(out, softmax, attention);
    if (!side.is_device) out_of_cpu = out;
    const kernels::AttentionGrads grads{room_in_heads(side, given.query.shape(), dtype),
                                        room_in_heads(side, given.key.shape(), dtype),
                                        side.room(given.value.shape(), dtype)};
    side.backend().attention_grad(grads, side(grad), side(out_of_cpu), softmax, attention);
    const bool has_softmax = sizes.keys > 0 && sizes.value_width > 0;
    return {out, has_softmax ? softmax : Array(), grads.query, grads.key, grads.value};
  });
}

}  // namespace

// Tiles are 64 on a side, and 32 for float64.
TEST_CASE("attention and its gradients equal the CPU's on each side of a tile's edges") {
  const Sizes cases[] = {{2, 2, 1, 1, 1, 1},
                         {1, 1, 64, 64, 64, 64},
                         {1, 2, 65, 33, 5, 67},
                         {2, 1, 31, 130, 66, 3},
                         {1, 1, 129, 70, 8, 8}};
  for (const DType dtype : float_dtypes) {
    for (const Sizes& sizes : cases) {
      for (const bool causal : {false, true}) check_attention(sizes, dtype, {.causal = causal, .scale = 0.7});
    }
  }
}

// The widths are multiples of 8, on each side of the kernels' 32, 64 and 128; a warp has 16 rows.
TEST_CASE("attention on the tensor cores equals the CPU's") {
  const Sizes cases[] = {{2, 3, 1, 1, 8, 8},      {1, 2, 17, 15, 32, 24},   {2, 1, 65, 130, 40, 64},
                         {1, 1, 131, 49, 16, 72}, {1, 1, 70, 70, 128, 128}, {1, 1, 5, 6, 136, 8}};
  for (const DType dtype : {float16, bfloat16}) {
    for (const Sizes& sizes : cases) {
      for (const bool causal : {false, true})
        check_attention(sizes, dtype, {.causal = causal, .scale = 1 / std::sqrt(sizes.width)});
    }
  }
}

TEST_CASE("attention takes empty sizes as the CPU does") {
  const Sizes cases[] = {{0, 2, 3, 3, 4, 4}, {1, 2, 0, 3, 4, 4}, {1, 2, 3, 0, 4, 4}, {1, 2, 3, 3, 4, 0}};
  for (const Sizes& sizes : cases) check_attention(sizes, float32, {});
}

TEST_CASE("attention's masks equal the CPU's, also where they hide a whole row or a row's first tile") {
  const Sizes sizes{2, 2, 35, 70, 6, 5};
  const Shape shape{2, 1, sizes.queries, sizes.keys};
  Values added = values_of(random_array(shape, float32, Layout::contiguous, -2, 2));
  Values allowed;
  for (std::int64_t i = 0; i < shape.numel(); ++i) {
    const std::int64_t query = i / sizes.keys;
    if (query == 3 || (query == 34 && i % sizes.keys < 65) || i % 7 == 2) added[i] = -HUGE_VAL;
    allowed.push_back(std::isfinite(added[i]) ? 1 : 0);
  }
  for (const DType dtype : float_dtypes) {
    for (const Array& mask :
         {array_of(allowed, shape, bool_), array_of(added, shape, dtype, Layout::reversed)}) {
      check_attention(sizes, dtype, {.mask = mask.expand(sizes.scores())});
      if (element_size(dtype) == 2)
        check_attention({2, 2, 35, 70, 8, 16}, dtype, {.mask = mask.expand(sizes.scores())});
    }
  }
}

TEST_CASE("attention drops the weights that the CPU drops") {
  for (const DType dtype : float_dtypes) {
    check_attention({2, 2, 67, 69, 4, 3}, dtype,
                    {.causal = dtype == float16, .dropout = 0.3, .random = {11, (1ULL << 33U) + 5}});
  }
  for (const DType dtype : {float16, bfloat16})
    check_attention({2, 2, 67, 69, 8, 8}, dtype,
                    {.causal = dtype == bfloat16, .dropout = 0.3, .random = {11, 5}});
  check_attention({1, 1, 3, 4, 2, 2}, float32, {.dropout = 1});
  check_attention({1, 1, 3, 4, 8, 8}, float16, {.dropout = 1});
}

TEST_CASE("attention's gradient finds the same weights again from huge scores") {
  for (const auto& [sizes, dtype] :
       {std::pair{Sizes{1, 1, 5, 9, 3, 2}, float32}, {{1, 1, 70, 90, 64, 8}, bfloat16}}) {
    const kernels::Attention attention = with_inputs({.scale = 1.2345e12}, sizes, dtype);
    const Array out = allocate(sizes.of(sizes.queries, sizes.value_width), dtype);
    const Array softmax = allocate(sizes.of(sizes.queries, 2), float32);
    const kernels::AttentionGrads grads{allocate(attention.query.shape(), dtype),
                                        allocate(attention.key.shape(), dtype),
                                        allocate(attention.value.shape(), dtype)};
    tested().attention(out, softmax, attention);
    tested().attention_grad(grads, array_of(Values(out.numel(), 1), out.shape(), dtype), out, softmax,
                            attention);
    double total = 0;
    for (const double value : values_of(grads.value)) total += value;
    CHECK_EQ(total, out.numel());
  }
}

TEST_CASE("attention reads a mask that is one number on the CPU") {
  const Sizes sizes{1, 2, 3, 4, 2, 2};
  const Array hidden = download(array_of({0}, {}, bool_)).expand(sizes.scores());
  const Array out = allocate(sizes.of(3, 2), float32);
  tested().attention(out, allocate(sizes.of(3, 2), float32), with_inputs({.mask = hidden}, sizes, float32));
  CHECK_EQ(mismatch(out, Values(12, 0), 0), "");
}
