// onednn-bench: reel-bench's `matmul` on oneDNN, by the faster of its two ways to multiply matrices; and
// `conv`.

#include <fmt/core.h>

#include <algorithm>
#include <dnnl.hpp>
#include <random>
#include <unordered_map>

#include "onednn_convolution.hpp"
#include "peer_main.hpp"
#include "products.hpp"
#include "timing.hpp"

namespace reel::bench {
namespace {

using dnnl::memory;

memory random_matrix(const dnnl::engine& engine, std::int64_t rows, std::int64_t columns, bool transposed) {
  const auto layout = transposed ? memory::format_tag::ba : memory::format_tag::ab;
  memory matrix(memory::desc({rows, columns}, memory::data_type::f32, layout), engine);
  std::minstd_rand bits;
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::generate_n(static_cast<float*>(matrix.get_data_handle()), rows * columns,
                  [&] { return uniform(bits); });
  return matrix;
}

double time_sgemm(const Product& p, const memory& a, const memory& b, const memory& c, double seconds) {
  const auto data = [](const memory& matrix) { return static_cast<float*>(matrix.get_data_handle()); };
  const Timing timing = measure(seconds, [&](std::int64_t calls) {
    for (std::int64_t call = 0; call < calls; ++call) {
      const dnnl_status_t status =
          dnnl_sgemm(p.a_transposed ? 'T' : 'N', p.b_transposed ? 'T' : 'N', p.m, p.n, p.k, 1, data(a),
                     p.a_transposed ? p.m : p.k, data(b), p.b_transposed ? p.k : p.n, 0, data(c), p.n);
      dnnl::error::wrap_c_api(status, "dnnl_sgemm failed");
    }
  });
  return timing.median;
}

// The operands keep their plain layouts: in training they change at each step, so packing is part of the job.
double time_primitive(const memory& a, const memory& b, const memory& c, double seconds) {
  const dnnl::engine engine = a.get_engine();
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc plan(engine, a.get_desc(), b.get_desc(), c.get_desc());
#else
  const dnnl::matmul::primitive_desc plan(dnnl::matmul::desc(a.get_desc(), b.get_desc(), c.get_desc()),
                                          engine);
#endif
  const dnnl::matmul primitive(plan);
  const std::unordered_map<int, memory> arguments = {
      {DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}};
  dnnl::stream stream(engine);
  const Timing timing = measure(seconds, [&](std::int64_t calls) {
    for (std::int64_t call = 0; call < calls; ++call) primitive.execute(stream, arguments);
    stream.wait();
  });
  return timing.median;
}

double time_product(const Product& p, double seconds) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory a = random_matrix(engine, p.m, p.k, p.a_transposed);
  const memory b = random_matrix(engine, p.k, p.n, p.b_transposed);
  const memory c = random_matrix(engine, p.m, p.n, false);
  return std::min(time_sgemm(p, a, b, c, seconds), time_primitive(a, b, c, seconds));
}

Record time_matmul(double seconds) { return Record().add("gflops", measure_products(seconds, time_product)); }

Record time_conv(double seconds) {
  return Record().add("gflops", measure_convolutions(seconds, time_onednn_convolution));
}

}  // namespace
}  // namespace reel::bench

int main(int argc, char** argv) {
  using namespace reel::bench;
  const dnnl_version_t& version = *dnnl_version();
  return run_peer("onednn-bench", fmt::format("{}.{}.{}", version.major, version.minor, version.patch),
                  {{"matmul", time_matmul}, {"conv", time_conv}}, argc, argv);
}
