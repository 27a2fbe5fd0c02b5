#include "onednn_convolution.hpp"

#include <algorithm>
#include <dnnl.hpp>
#include <random>
#include <tuple>
#include <unordered_map>

#include "timing.hpp"

namespace reel::bench {
namespace {

using dnnl::memory;

/// The plan of a primitive, which version 2 makes in two steps.
template <class Primitive, class... Arguments, class... Hint>
typename Primitive::primitive_desc plan_of(const dnnl::engine& engine, std::tuple<Arguments...> arguments,
                                           const Hint&... hint) {
  const memory::dims ones{1, 1};  // the strides and the paddings
  const auto make = [&](const Arguments&... each) -> typename Primitive::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
    return {engine, each..., ones, ones, ones, hint...};
#else
    return {typename Primitive::desc(each..., ones, ones, ones), engine, hint...};
#endif
  };
  return std::apply(make, arguments);
}

double time_plan(const dnnl::engine& engine, const dnnl::primitive_desc& plan,
                 std::initializer_list<int> roles, double seconds) {
  std::unordered_map<int, memory> arguments;
  std::minstd_rand bits;
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (const int role : roles) {
    const memory::desc layout = plan.query_md(dnnl::query::exec_arg_md, role);
    const memory& values = arguments[role] = memory(layout, engine);
    std::generate_n(static_cast<float*>(values.get_data_handle()), layout.get_size() / sizeof(float),
                    [&] { return uniform(bits); });
  }
  const dnnl::primitive primitive(plan);
  dnnl::stream stream(engine);
  const Timing timing = measure(seconds, [&](std::int64_t calls) {
    for (std::int64_t call = 0; call < calls; ++call) primitive.execute(stream, arguments);
    stream.wait();
  });
  return timing.median;
}

double time_in_layout(const Convolution& c, memory::format_tag layout, double seconds) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::desc x({c.batch, c.inputs, c.side, c.side}, memory::data_type::f32, layout);
  const memory::desc w({c.outputs, c.inputs, 3, 3}, memory::data_type::f32, memory::format_tag::any);
  const memory::desc y({c.batch, c.outputs, c.side, c.side}, memory::data_type::f32, layout);
  constexpr auto method = dnnl::algorithm::convolution_auto;
  const auto forward = plan_of<dnnl::convolution_forward>(
      engine, std::tuple(dnnl::prop_kind::forward_training, method, x, w, y));
  const std::tuple operands(method, x, w, y);
  switch (c.pass) {
    case Convolution::Pass::forward: break;
    case Convolution::Pass::input_grad:
      return time_plan(engine, plan_of<dnnl::convolution_backward_data>(engine, operands, forward),
                       {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST}, seconds);
    case Convolution::Pass::weight_grad:
      return time_plan(engine, plan_of<dnnl::convolution_backward_weights>(engine, operands, forward),
                       {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST}, seconds);
  }
  return time_plan(engine, forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, seconds);
}

}  // namespace

double time_onednn_convolution(const Convolution& convolution, double seconds) {
  return std::min(time_in_layout(convolution, memory::format_tag::nhwc, seconds),
                  time_in_layout(convolution, memory::format_tag::any, seconds));
}

}  // namespace reel::bench
