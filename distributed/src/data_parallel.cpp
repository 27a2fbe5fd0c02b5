#include "reel/distributed/data_parallel.hpp"

#include <cmath>
#include <optional>

#include "buckets.hpp"
#include "host_memory.hpp"
#include "local_pass.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/nn/embedding.hpp"

namespace reel::distributed {
namespace {

/// Of any wrapper: a GAN's generator learns through its discriminator.
constinit thread_local bool is_in_pass = false;

/// All that decides the sizes of the messages.
std::vector<Fact> describe(const nn::Module& module, const DistributedDataParallelOptions& options) {
  std::vector<Fact> facts;
  for (const auto& [name, tensor] : module.named_parameters()) {
    facts.push_back({"the parameter " + name, text("{} {}{}{}", tensor.dtype(), tensor.shape(),
                                                   tensor.device().is_cuda() ? " on a GPU" : "",
                                                   tensor.requires_grad() ? "" : " (frozen)")});
  }
  for (const auto& [name, tensor] : module.named_buffers())
    facts.push_back({"the buffer " + name, text("{} {}", tensor.dtype(), tensor.shape())});
  facts.push_back({"bucket_numel", text("{}", options.bucket_numel)});
  facts.push_back({"average", text("{}", options.average)});
  facts.push_back({"broadcast_buffers", text("{}", options.broadcast_buffers)});
  return facts;
}

/// False for an empty share. Bad arguments are refused here, before anything is under way.
bool counts(const char* call, const Tensor& loss, double weight) {
  if (!std::isfinite(weight) || weight < 0)
    fail("{}: the weight is {}; give the number of samples in this rank's share, or 0 for none", call,
         weight);
  if (!loss.defined() || weight == 0) return false;
  if (loss.numel() != 1)
    fail("{}: the loss has the shape {}, not one element; reduce it with mean", call, loss.shape());
  if (!loss.requires_grad())
    fail("{}: the loss does not require grad; compute it from the model's parameters, outside NoGrad", call);
  return true;
}

double sum_over_ranks(double own) {
  if (!transport()) return own;
  const Array in = Array::empty({1}, float64);
  const Array out = Array::empty({1}, float64);
  *in.data<double>() = own;
  transport()->all_reduce(out, in, ReduceOp::sum, Channel::world)->wait();
  return *out.data<double>();
}

}  // namespace

void check_ranks_can_share(const nn::Module& module) {
  for (const auto& [name, part] : module.named_modules()) {
    const auto* embedding = dynamic_cast<const nn::Embedding*>(part);
    if (!transport() || !embedding || !embedding->options().max_norm) continue;
    fail(
        "the embedding \"{}\" has max_norm, with which each rank would rewrite other rows of its weight; "
        "leave that out, or train in one process",
        name);
  }
}

struct DistributedDataParallel::State {
  nn::Module& module;
  DistributedDataParallelOptions options;
  /// The parameters that require grad.
  std::vector<Tensor> trained = {};
  std::optional<Buckets> buckets = {};
  /// Of the losses since the last `backward`.
  double weight = 0;
  Traffic traffic = {};

  /// Parameters may have been frozen, replaced or moved since the last step.
  void follow_module(const char* call) {
    trained = module.parameters();
    std::erase_if(trained, [](const Tensor& parameter) { return !parameter.requires_grad(); });
    if (buckets && buckets->fits(trained)) return;
    const bool has_gradients = weight > 0;
    forget_gradients();
    if (has_gradients)
      fail("{}: the model's parameters have changed since accumulate; change them only after backward", call);
    buckets.emplace(trained, options.bucket_numel);
  }

  void forget_gradients() {
    buckets.reset();
    weight = 0;
  }

  void run_pass(const Tensor& loss, double its_weight, bool sends, Site site) {
    const GradientReceiver receiver{
        .on_term = [&](std::size_t parameter,
                       const Tensor& term) { buckets->add(parameter, term, its_weight); },
        .on_complete =
            [&](std::size_t parameter) {
              if (sends) buckets->complete(parameter, traffic);
            },
        .on_node = [&] { buckets->make_progress(); }};
    is_in_pass = true;
    try {
      run_local_pass(loss, trained, receiver, site);
    } catch (...) {
      is_in_pass = false;
      forget_gradients();
      throw;
    }
    is_in_pass = false;
    weight += its_weight;
  }
};

DistributedDataParallel::DistributedDataParallel(nn::Module& module,
                                                 const DistributedDataParallelOptions& options)
    : state_(std::make_shared<State>(State{module, options})) {
  if (options.bucket_numel < 1)
    fail("DistributedDataParallel: bucket_numel is {}; give 1 or more", options.bucket_numel);
  meet("DistributedDataParallel", describe(module, options));
  check_ranks_can_share(module);
  UnderWay exchange;
  // One by one, or the message would be a second copy of the model.
  for (const Tensor& parameter : module.parameters()) broadcast_together({&parameter, 1}, 0);
  broadcast_together(module.buffers(), 0);
  exchange.end();
}

DistributedDataParallel::DistributedDataParallel(DistributedDataParallel&&) noexcept = default;
DistributedDataParallel& DistributedDataParallel::operator=(DistributedDataParallel&&) noexcept = default;
DistributedDataParallel::~DistributedDataParallel() = default;

DistributedDataParallel::State& DistributedDataParallel::state() const {
  if (!state_)
    fail("DistributedDataParallel: this one has been moved from; use the one that it was moved to");
  return *state_;
}

nn::Module& DistributedDataParallel::module() const { return state().module; }
const Traffic& DistributedDataParallel::traffic() const { return state().traffic; }

Tensor DistributedDataParallel::operator()(const Tensor& x, Site site) const {
  Tensor output = module()(x, site);
  if (!output.defined() || output.is_leaf()) return output;
  output.register_hook([wrapper = std::weak_ptr(state_)](const Tensor&) {
    // A pass that is itself recorded, as for a gradient penalty, only makes a part of the loss.
    if (wrapper.expired() || is_in_pass || is_grad_enabled()) return;
    fail(
        "DistributedDataParallel: loss.backward() would keep the gradients on this rank; call the wrapper's "
        "backward(loss, samples), or for a local gradient the module itself");
  });
  return output;
}

void DistributedDataParallel::accumulate(const Tensor& loss, double weight, Site site) {
  constexpr const char* call = "DistributedDataParallel::accumulate";
  if (!counts(call, loss, weight)) return;
  state().follow_module(call);
  state().run_pass(loss, weight, false, site);
}

void DistributedDataParallel::backward(const Tensor& loss, double weight, Site site) {
  constexpr const char* call = "DistributedDataParallel::backward";
  State& own = state();
  const bool has_share = counts(call, loss, weight);
  own.follow_module(call);
  meet(call, describe(own.module, own.options));

  UnderWay exchange;
  own.traffic = {};
  if (has_share) own.run_pass(loss, weight, true, site);
  for (std::size_t i = 0; !has_share && i < own.trained.size(); ++i) own.buckets->complete(i, own.traffic);
  own.buckets->deliver(own.options.average ? sum_over_ranks(own.weight) : 1);
  own.weight = 0;
  if (own.options.broadcast_buffers) own.traffic.buffer_bytes = broadcast_together(own.module.buffers(), 0);
  exchange.end();
}

}  // namespace reel::distributed
