#include "reel/autograd/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <cstring>
#include <numeric>
#include <thread>

#include "support/tensors.hpp"

using namespace reel;

namespace {

/// Another library's [2, 3] matrix of the floats 0, 1, 2, ..., which counts the calls of its deleter.
struct Foreign {
  Foreign() {
    std::iota(std::begin(memory), std::end(memory), 0.0F);
    managed.dl_tensor = {memory, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensor* self) { ++static_cast<Foreign*>(self->manager_ctx)->deletions; };
  }
  Foreign(const Foreign&) = delete;
  Foreign& operator=(const Foreign&) = delete;

  void set_strides(std::int64_t rows, std::int64_t columns) {
    strides[0] = rows;
    strides[1] = columns;
    managed.dl_tensor.strides = strides;
  }
  void set_device_type(std::int32_t type) {
    std::memcpy(&managed.dl_tensor.device.device_type, &type, sizeof(type));
  }

  float memory[16] = {};
  std::int64_t shape[2] = {2, 3};
  std::int64_t strides[2] = {};
  DLManagedTensor managed = {};
  int deletions = 0;
};

template <class Change>
void check_refused(const Change& change, const char* words) {
  Foreign foreign;
  change(foreign, foreign.managed.dl_tensor);
  CHECK_REFUSED(from_dlpack(&foreign.managed), "from_dlpack: ", words);
  CHECK_EQ(foreign.deletions, 0);
}

}  // namespace

TEST_CASE("to_dlpack describes a view where it lies") {
  const Tensor base = arange(24.0).view({4, 6});
  const Tensor view = base[{Slice(1, 3), Slice{.start = 1, .step = 2}}].t();
  DLManagedTensor* managed = to_dlpack(view);
  const DLTensor& out = managed->dl_tensor;
  CHECK_EQ(static_cast<void*>(static_cast<char*>(out.data) + out.byte_offset), view.data_ptr());
  CHECK_EQ(out.device.device_type, test::usual_device().is_cpu() ? kDLCPU : kDLCUDA);
  CHECK_EQ(out.device.device_id, 0);
  CHECK_EQ(out.ndim, 2);
  CHECK_EQ(Dims{out.shape[0], out.shape[1], out.strides[0], out.strides[1]}, Dims{3, 2, 2, 6});
  managed->deleter(managed);
  CHECK_REFUSED(to_dlpack(Tensor()), "to_dlpack", "undefined");
}

TEST_CASE("every dtype and layout goes through DLPack and back without a copy") {
  const std::tuple<DType, int, int> types[] = {{bool_, 6, 8},     {uint8, 1, 8},    {int8, 0, 8},
                                               {int32, 0, 32},    {int64, 0, 64},   {float16, 2, 16},
                                               {bfloat16, 4, 16}, {float32, 2, 32}, {float64, 2, 64}};
  for (const auto& [dtype, code, bits] : types) {
    const Tensor all = arange(12).view({3, 4}).to(dtype);
    for (const Tensor& x : std::vector<Tensor>{all, all.t(), all[{1, 2}], all[1].expand({2, 4}),
                                               all.narrow(0, 3, 0), all.view({1, 3, 1, 1, 2, 1, 2, 1})}) {
      DLManagedTensor* managed = to_dlpack(x);
      const DLDataType type = managed->dl_tensor.dtype;
      CHECK_EQ(Dims{type.code, type.bits, type.lanes}, Dims{code, bits, 1});
      const Tensor back = from_dlpack(managed);
      CHECK_EQUAL(back, x);
      CHECK_EQUAL(back.clone(), x);
      CHECK_EQ(back.device(), x.device());
      if (x.numel() == 0) continue;
      CHECK_EQ(back.data_ptr(), x.data_ptr());
      CHECK_EQ(back.strides(), x.strides());
    }
  }
}

TEST_CASE("lent memory lives until its deleter is called, and holds nothing of the tape") {
  const auto live_bytes = [] { return allocator(test::usual_device()).stats().live_bytes; };
  const std::int64_t before = live_bytes();
  DLManagedTensor* managed = to_dlpack(ones({1024}, {.requires_grad = true}).exp().mul(0).add(3));
  CHECK_EQ(live_bytes() - before, 4096);
  Tensor back = from_dlpack(managed);
  CHECK_FALSE(back.requires_grad());
  CHECK_EQ(back.sum().item<float>(), 3 * 1024);
  std::thread([&] { back = Tensor(); }).join();
  CHECK_EQ(live_bytes(), before);
}

TEST_CASE("borrowed memory is given back once, when its last user goes" * test::cpu_only()) {
  Foreign foreign;
  Tensor x = from_dlpack(&foreign.managed);
  x[1].mul_(10);
  CHECK_EQ(foreign.memory[5], 50);
  Tensor row = x[0];
  Tensor loss = (ones({3}, {.requires_grad = true}) * x[1]).sum();
  DLManagedTensor* passed_on = to_dlpack(x);
  x = row = Tensor();
  passed_on->deleter(passed_on);
  CHECK_EQ(foreign.deletions, 0);
  loss = Tensor();
  CHECK_EQ(foreign.deletions, 1);

  foreign.managed.deleter = nullptr;
  CHECK_EQ(from_dlpack(&foreign.managed).numel(), 6);
}

TEST_CASE("from_dlpack follows strides and the byte offset" * test::cpu_only()) {
  Foreign foreign;
  const auto imported = [&] { return from_dlpack(&foreign.managed); };
  foreign.managed.dl_tensor.byte_offset = 2 * sizeof(float);
  CHECK_EQUAL(imported(), tensor({{2.0, 3.0, 4.0}, {5.0, 6.0, 7.0}}));
  foreign.set_strides(1, 4);
  foreign.set_device_type(kDLCUDAHost);
  CHECK_EQUAL(imported(), tensor({{2.0, 6.0, 10.0}, {3.0, 7.0, 11.0}}));
  foreign.set_strides(-3, 0);
  foreign.shape[0] = 1;
  CHECK_EQUAL(imported(), tensor({{2.0, 2.0, 2.0}}));
  foreign.shape[0] = 0;
  foreign.managed.dl_tensor.data = nullptr;
  CHECK_EQUAL(imported() + 1, zeros({0, 3}));
  CHECK_EQ(foreign.deletions, 4);
}

TEST_CASE("from_dlpack refuses what reel cannot hold, and leaves it to the caller") {
  check_refused([](Foreign& f, DLTensor&) { f.set_strides(3, -1); }, "negative stride -1");
  check_refused([](Foreign& f, DLTensor&) { f.set_strides(INT64_MAX, 1); }, "too large");
  check_refused([](Foreign& f, DLTensor&) { f.shape[0] = -2; }, "negative size");
  check_refused([](Foreign& f, DLTensor&) { f.shape[0] = INT64_MAX; }, "too many elements");
  check_refused([](Foreign& f, DLTensor&) { f.set_device_type(kDLOpenCL); }, "type 4");
  check_refused([](Foreign& f, DLTensor&) { f.set_device_type(99); }, "type 99");
  check_refused([](Foreign&, DLTensor& t) { t.device = {kDLCUDA, 1000}; }, "cuda:1000");
  check_refused([](Foreign&, DLTensor& t) { t.device = {kDLCUDA, -1}; }, "device -1");
  check_refused([](Foreign&, DLTensor& t) { t.dtype.lanes = 4; }, "4 lanes");
  check_refused([](Foreign&, DLTensor& t) { t.dtype = {kDLInt, 16, 1}; }, "int16");
  check_refused([](Foreign&, DLTensor& t) { t.dtype = {kDLComplex, 64, 1}; }, "complex64");
  check_refused([](Foreign&, DLTensor& t) { t.dtype = {10, 8, 1}; }, "type code 10");
  check_refused([](Foreign&, DLTensor& t) { t.ndim = 9; }, "9 dimensions");
  check_refused([](Foreign&, DLTensor& t) { t.shape = nullptr; }, "shape is null");
  check_refused([](Foreign&, DLTensor& t) { t.byte_offset = 2; }, "not aligned");
  check_refused([](Foreign&, DLTensor& t) { t.data = nullptr; }, "null");
  CHECK_REFUSED(from_dlpack(nullptr), "from_dlpack", "null");
}
