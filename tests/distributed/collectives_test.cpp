#include <cstdlib>

#include "group.hpp"
#include "reel/kernels/cuda.hpp"

using namespace reel;
using namespace reel::distributed;
using reel::test::InGroup;

TEST_CASE_FIXTURE(InGroup, "the group is what mpirun has started") {
  const auto told = [](const char* variable, int alone) {
    const char* value = std::getenv(variable);
    return value ? std::stoi(value) : alone;
  };
  CHECK_EQ(ranks, told("OMPI_COMM_WORLD_SIZE", 1));
  CHECK_EQ(rank, told("OMPI_COMM_WORLD_RANK", 0));
  CHECK_EQ(get_local_rank(), rank);
  CHECK_EQ(get_local_world_size(), ranks);
  CHECK_EQ(local_device(), cuda::is_available() ? Device::cuda(rank % cuda::device_count()) : Device::cpu());
}

TEST_CASE_FIXTURE(InGroup, "all_reduce has each op in each dtype") {
  const Tensor all = arange(ranks * 6).view({ranks, 2, 3}) * 7 % 5;
  for (const DType dtype : {uint8, int8, int32, int64, float16, bfloat16, float32, float64}) {
    INFO(to_string(dtype));
    const auto reduced = [&](ReduceOp op) {
      Tensor own = all[rank].to(dtype).clone();
      all_reduce(own, op);
      return own;
    };
    Tensor product = ones({2, 3}, {.dtype = int64});
    for (const Tensor& factor : all.unbind(0)) product = product * factor;
    CHECK_EQUAL(reduced(ReduceOp::sum), all.sum(0).to(dtype));
    CHECK_EQUAL(reduced(ReduceOp::product), product.to(dtype));
    CHECK_EQUAL(reduced(ReduceOp::min), all.amin(0).to(dtype));
    CHECK_EQUAL(reduced(ReduceOp::max), all.amax(0).to(dtype));
    if (is_floating_point(dtype)) CHECK_CLOSE(reduced(ReduceOp::avg), all.to(float64).mean(0).to(dtype));
  }
  const Tensor flags = tensor({true, false, is_last()});
  all_reduce(flags);
  CHECK_EQUAL(flags, tensor({true, false, true}));
}

TEST_CASE_FIXTURE(InGroup, "an average of float16 does not overflow on the way") {
  const Tensor large = full({3}, 60000, {.dtype = float16});
  all_reduce(large, ReduceOp::avg);
  CHECK_EQUAL(large, full({3}, 60000, {.dtype = float16}));
}

TEST_CASE_FIXTURE(InGroup, "strides may differ between ranks, and a view's neighbours stay") {
  const Tensor values = arange(6.0).view({2, 3});
  const Tensor whole = zeros({6, 6});
  const Tensor window =
      rank == 0 ? whole.narrow(0, 1, 2).slice(1, 0, 6, 2) : whole.narrow(0, 2, 3).narrow(1, 1, 2).t();
  window.copy_(values * (rank + 1));
  broadcast(window, ranks - 1);
  CHECK_EQUAL(window, values * ranks);
  all_reduce(window);
  CHECK_EQUAL(window, values * ranks * ranks);
  CHECK_EQUAL(whole.sum(), window.sum());
}

TEST_CASE_FIXTURE(InGroup, "scalars, empty tensors, large ones and parameters") {
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{100'003}}) {
    const Tensor x = full(shape, rank + 1.0, {.requires_grad = true});
    broadcast(x);
    all_reduce(x);
    CHECK_EQUAL(x, full(shape, static_cast<double>(ranks)));
    CHECK(x.is_leaf());
  }
}

TEST_CASE_FIXTURE(InGroup, "min and max keep a NaN of any rank") {
  for (const ReduceOp op : {ReduceOp::min, ReduceOp::max}) {
    const Tensor x = ones({ranks + 1});
    x[rank].fill_(NAN);
    all_reduce(x, op);
    CHECK_EQUAL(isnan(x), arange(ranks + 1) < ranks);
  }
}

TEST_CASE_FIXTURE(InGroup, "bad arguments are refused") {
  CHECK_REFUSED(all_reduce(Tensor()), "all_reduce", "undefined");
  CHECK_REFUSED(all_reduce(ones({1}).expand({3})), "share memory", "clone");
  CHECK_REFUSED(all_reduce(arange(3), ReduceOp::avg), "int64", "float32");
  CHECK_REFUSED(broadcast(ones({1}), ranks), "src", "from 0 to");
  CHECK_REFUSED(broadcast(ones({1}), -1), "src is -1");
}

TEST_CASE_FIXTURE(InGroup, "every rank is told of calls that differ, and the group goes on") {
  if (ranks == 1) return;
  const std::string last = "rank " + std::to_string(ranks - 1);
  CHECK_REFUSED(all_reduce(ones({is_last() ? 3 : 2})), "[2] on rank 0", "[3] on", last.c_str());
  CHECK_REFUSED((broadcast(ones({2}, {.dtype = is_last() ? float64 : float32}))), "float32", "float64");
  CHECK_REFUSED((all_reduce(ones({2}, {.dtype = is_last() ? int64 : float32}), ReduceOp::avg)), "on rank 0");
  CHECK_REFUSED(all_reduce(is_last() ? Tensor() : ones({2})), "undefined on");
  CHECK_REFUSED(broadcast(ones({2}), is_last() ? -1 : 0), "src is 0 on rank 0");
  CHECK_REFUSED(broadcast(ones({2}), rank), "src is 0 on rank 0, and 1 on rank 1");
  CHECK_REFUSED(all_reduce(ones({2}), is_last() ? ReduceOp::max : ReduceOp::sum), "sum", "max");
  CHECK_REFUSED(is_last() ? barrier() : all_reduce(ones({2})), "all_reduce", "barrier", "same order");
  CHECK_THROWS_AS(all_reduce(ones({rank})), MismatchError);

  const Tensor count = ones({});
  all_reduce(count);
  CHECK_EQ(count.item<int>(), ranks);
}

TEST_CASE_FIXTURE(InGroup, "a rank that leaves is missed, and not waited for" * doctest::skip()) {
  if (rank != 1) {
    CHECK_THROWS_AS(barrier(), RankEndedError);
    CHECK_REFUSED(all_reduce(ones({2})), "all_reduce", "rank 1 has ended");
  }
  destroy_process_group();
  CHECK_EQ(get_world_size(), 1);
  CHECK_REFUSED(init_process_group(), "cannot start again");
}
