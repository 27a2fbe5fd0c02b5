#include "buckets.hpp"

#include <algorithm>

#include "host_memory.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"

namespace reel::distributed {
namespace {

/// 16-bit gradients are summed in float32.
DType summed_as(const Tensor& parameter) { return parameter.dtype() == float64 ? float64 : float32; }

bool can_share_bucket(const Tensor& a, const Tensor& b) {
  return summed_as(a) == summed_as(b) && a.device() == b.device();
}

void add_to_grad(const Tensor& parameter, const Tensor& sum) {
  Tensor gradient(Array::empty_like(parameter.array()));  // laid out as the parameter is, for the optimizer
  gradient.copy_(sum);
  if (const Tensor earlier = parameter.grad(); earlier.defined()) {
    earlier.add_(gradient);
  } else {
    parameter.set_grad(gradient);
  }
}

}  // namespace

Buckets::Buckets(const std::vector<Tensor>& parameters, std::int64_t bucket_numel)
    : slots_(parameters.size()) {
  for (std::size_t i = parameters.size(); i-- > 0;) {
    if (buckets_.empty() || buckets_.back().numel >= bucket_numel ||
        !can_share_bucket(parameters[i], parameters[i + 1]))
      buckets_.emplace_back();
    buckets_.back().members.push_back(i);
    buckets_.back().numel += parameters[i].numel();
    slots_[i] = {parameters[i], parameters[i].dtype(), buckets_.size() - 1};
  }
  const detail::Unwatched unwatched;
  for (Bucket& bucket : buckets_) allocate(bucket);
}

void Buckets::allocate(Bucket& bucket) {
  const DType dtype = summed_as(slots_[bucket.members[0]].parameter);
  const Device device = slots_[bucket.members[0]].parameter.device();
  bucket.message = host_memory(bucket.numel + std::ssize(bucket.members), dtype, device);
  bucket.sums = transport() ? host_memory(bucket.message.numel(), dtype, device) : bucket.message;
  bucket.own = device.is_cpu() ? bucket.message.narrow(0, 0, bucket.numel)
                               : Tensor(Array::empty({bucket.numel}, dtype, device));
  std::int64_t start = 0;
  for (const std::size_t member : bucket.members) {
    Slot& slot = slots_[member];
    slot.own = bucket.own.narrow(0, start, slot.parameter.numel()).view(slot.parameter.shape());
    slot.sum = bucket.sums.narrow(0, start, slot.parameter.numel()).view(slot.parameter.shape());
    start += slot.parameter.numel();
  }
}

bool Buckets::fits(const std::vector<Tensor>& parameters) const {
  return std::ranges::equal(slots_, parameters, [](const Slot& slot, const Tensor& parameter) {
    return slot.parameter.is_same(parameter) && slot.dtype == parameter.dtype() &&
           slot.own.shape() == parameter.shape() && slot.own.device() == parameter.device();
  });
}

void Buckets::add(std::size_t parameter, const Tensor& gradient, double weight) {
  const detail::Unwatched unwatched;
  Slot& slot = slots_[parameter];
  if (slot.has_gradient) {
    slot.own.add_(gradient.to(slot.own.dtype()), weight);
  } else {
    slot.own.copy_(gradient);
    if (weight != 1) slot.own.mul_(weight);
  }
  slot.has_gradient = true;
}

void Buckets::complete(std::size_t parameter, Traffic& traffic) {
  ++buckets_[slots_[parameter].bucket].complete_members;
  for (; sent_ < buckets_.size(); ++sent_) {
    Bucket& next = buckets_[sent_];
    if (next.complete_members < next.members.size()) return;
    send(next);
    ++traffic.buckets;
    traffic.gradient_bytes += next.message.nbytes();
  }
}

void Buckets::send(Bucket& bucket) {
  const detail::Unwatched unwatched;
  std::vector<float> marks;
  for (const std::size_t member : bucket.members) {
    if (!slots_[member].has_gradient) slots_[member].own.zero_();
    marks.push_back(slots_[member].has_gradient ? 1 : 0);
  }
  if (!bucket.own.device().is_cpu()) bucket.message.narrow(0, 0, bucket.numel).copy_(bucket.own);
  bucket.message.slice(0, bucket.numel, {}).copy_(tensor(marks, {.device = Device()}));
  if (!transport()) return;
  bucket.transfer =
      transport()->all_reduce(bucket.sums.array(), bucket.message.array(), ReduceOp::sum, Channel::buckets);
}

void Buckets::make_progress() {
  while (transport() && arrived_ < sent_ && buckets_[arrived_].transfer->is_done()) ++arrived_;
}

void Buckets::deliver(double divisor) {
  const detail::Unwatched unwatched;
  for (Bucket& bucket : buckets_) {
    if (bucket.transfer) bucket.transfer->wait();
    const std::vector<double> ranks_with_gradient =
        bucket.sums.slice(0, bucket.numel, {}).to_vector<double>();
    if (divisor != 1) bucket.sums.div_(divisor);
    for (std::size_t i = 0; i < bucket.members.size(); ++i) {
      Slot& slot = slots_[bucket.members[i]];
      // Zeros in place of no gradient would let weight decay and momentum move the parameter.
      if (ranks_with_gradient[i] > 0) add_to_grad(slot.parameter, slot.sum);
      slot.has_gradient = false;
    }
    bucket.transfer = nullptr;
    bucket.complete_members = 0;
  }
  sent_ = arrived_ = 0;
}

}  // namespace reel::distributed
