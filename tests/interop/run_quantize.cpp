// run-quantize IN OUT: quantizes the tensor "x" of a file in every way that chooses its scales, for
// test_quantize.py. Channels lie along dimension 1.

#include <iostream>

#include "reel/autograd/quantize.hpp"
#include "reel/core/error.hpp"
#include "reel/data/files.hpp"

using namespace reel;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: run-quantize IN OUT\n";
    return 2;
  }
  try {
    const Tensor x = data::load(argv[1]).at("x");
    StateDict results;
    for (const DType dtype : {int8, uint8}) {
      for (const bool per_channel : {false, true}) {
        for (const bool symmetric : {false, true}) {
          const QuantizedTensor q =
              quantize(x, {dtype, per_channel ? std::optional(1) : std::nullopt, symmetric});
          results.update({{"values", q.values},
                          {"scale", q.scale},
                          {"zero_point", q.zero_point},
                          {"floats", dequantize(q)}},
                         to_string(dtype) + (per_channel ? ".channel" : ".tensor") +
                             (symmetric ? "_symmetric." : "_affine."));
        }
      }
    }
    data::save(results, argv[2]);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
