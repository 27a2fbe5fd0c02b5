#include "reel/distributed/collectives.hpp"

#include <limits>

#include "host_memory.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/distributed/process_group.hpp"
#include "transport.hpp"

namespace reel::distributed {
namespace {

constexpr const char* op_names[] = {"sum", "avg", "product", "min", "max"};

void check_writable(const char* call, const Tensor& tensor) {
  if (!tensor.defined())
    fail("{}: the tensor is undefined; give one of the same shape and dtype on every rank", call);
  if (tensor.array().overlaps_itself())
    fail("{}: the tensor's elements share memory, as after expand, so they cannot be written; use a clone",
         call);
}

/// With all that `check_writable` looks at. Arguments are checked after the meeting, so that all ranks refuse
/// a call or none does.
Fact form_of(const Tensor& tensor) {
  if (!tensor.defined()) return {"the tensor", "undefined"};
  return {"the tensor", text("{} {}{}", tensor.dtype(), tensor.shape(),
                             tensor.array().overlaps_itself() ? " (expanded)" : "")};
}

/// One that MPI can compute in.
DType widened(DType dtype) {
  if (element_size(dtype) >= 4) return dtype;
  return is_floating_point(dtype) ? float32 : int32;
}

}  // namespace

void all_reduce(const Tensor& tensor, ReduceOp op) {
  meet("all_reduce", {form_of(tensor), {"the op", op_names[static_cast<int>(op)]}});
  check_writable("all_reduce", tensor);
  if (op == ReduceOp::avg && !tensor.is_floating_point())
    fail("all_reduce: an average does not fit a tensor of {}; convert it with to(float32)", tensor.dtype());
  if (!transport()) return;

  const detail::Unwatched unwatched;
  UnderWay exchange;
  const Tensor own = host_scratch(0, tensor.numel(), widened(tensor.dtype()), tensor.device());
  const Tensor result = host_scratch(1, tensor.numel(), own.dtype(), tensor.device());
  own.view(tensor.shape()).copy_(tensor);
  transport()->all_reduce(result.array(), own.array(), op, Channel::world)->wait();
  if (own.is_floating_point() && (op == ReduceOp::min || op == ReduceOp::max)) {
    // MPI keeps a NaN or drops it, by the rank that has it.
    const Tensor has_nan = isnan(own).to(int32);
    const Tensor any_has_nan = has_nan.clone();
    transport()->all_reduce(any_has_nan.array(), has_nan.array(), ReduceOp::max, Channel::world)->wait();
    result.masked_fill_(any_has_nan > 0, std::numeric_limits<double>::quiet_NaN());
  }
  exchange.end();
  if (op == ReduceOp::avg) result.div_(get_world_size());
  tensor.detach().copy_(result.view(tensor.shape()));
}

void broadcast(const Tensor& tensor, int src) {
  meet("broadcast", {form_of(tensor), {"src", std::to_string(src)}});
  check_writable("broadcast", tensor);
  if (src < 0 || src >= get_world_size())
    fail("broadcast: src is {}; give a rank from 0 to {}", src, get_world_size() - 1);
  UnderWay exchange;
  broadcast_together({&tensor, 1}, src);
  exchange.end();
}

void barrier() { meet("barrier"); }

}  // namespace reel::distributed
