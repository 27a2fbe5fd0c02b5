#include "cublas_lt.hpp"

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "borrowed_handle.hpp"
#include "cublas_terms.hpp"
#include "factors.hpp"
#include "reel/core/fail.hpp"
#include "refusal_log.hpp"

namespace reel::kernels::cuda {
namespace {

void check(cublasStatus_t status, const char* doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail("cuBLASLt failed while {}: {}", doing, CUBLAS(cublasGetStatusString)(status));
}

template <class Struct>
using Descriptor = std::unique_ptr<Struct, cublasStatus_t (*)(Struct*)>;

template <class Struct>
Descriptor<Struct> new_descriptor(cublasStatus_t (*destroy)(Struct*), auto create, auto... arguments) {
  Struct* descriptor = nullptr;
  check(create(&descriptor, arguments...), "describing a product");
  return {descriptor, destroy};
}

/// Of the column-major matrix that lies in the memory of this one.
Descriptor<cublasLtMatrixLayoutOpaque_t> layout_of(const Array& matrix) {
  const auto [operation, step] = *reading_of(matrix);
  const int along = operation == CUBLAS_OP_N ? 1 : 0;
  return new_descriptor(CUBLAS(cublasLtMatrixLayoutDestroy), CUBLAS(cublasLtMatrixLayoutCreate),
                        data_type(matrix), matrix.size(along), matrix.size(1 - along), step);
}

/// No kernel asks for more than 256 bytes.
std::uint32_t alignment_of(const Array& array) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(array.data()) | 256U;
  return static_cast<std::uint32_t>(address & -address);
}

struct Task {
  void log(cublasStatus_t refusal) const {
    log_refusal(
        text("cuBLASLt has no kernel for {} {} by {}: {}", a.dtype(), a.shape(), b.shape(),
             refusal == CUBLAS_STATUS_SUCCESS ? "it offers none" : CUBLAS(cublasGetStatusString)(refusal)));
  }

  const Array &out, &a, &b, &bias;
};

/// Row-major out = a b is column-major out^T = b^T a^T, so b comes first.
class Plan {
 public:
  Plan(cublasLtHandle_t handle, const Task& task)
      : product_(new_descriptor(CUBLAS(cublasLtMatmulDescDestroy), CUBLAS(cublasLtMatmulDescCreate),
                                compute_type_for(task.a.dtype()),
                                task.a.dtype() == float64 ? CUDA_R_64F : CUDA_R_32F)),
        first_(layout_of(task.b)),
        second_(layout_of(task.a)),
        out_(layout_of(task.out)) {
    set(CUBLASLT_MATMUL_DESC_TRANSA, reading_of(task.b)->operation);
    set(CUBLASLT_MATMUL_DESC_TRANSB, reading_of(task.a)->operation);
    if (task.bias.defined()) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, task.bias.data());
    }
    choose_kernel(handle, task);
  }

  bool run(cublasLtHandle_t handle, const Task& task, Write write) {
    if (!has_kernel_) return false;
    const Device device = task.out.device();
    if (task.bias.defined()) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, task.bias.data());
    const std::size_t bytes = choice_.workspaceSize;
    const Array workspace = bytes > 0 ? Array::empty(bytes, uint8, device) : Array();
    const Factors factors(task.a.dtype(), write);
    const cublasStatus_t status = CUBLAS(cublasLtMatmul)(
        handle, product_.get(), factors.alpha(), task.b.data(), first_.get(), task.a.data(), second_.get(),
        factors.beta(), task.out.data(), out_.get(), task.out.data(), out_.get(), &choice_.algo,
        bytes > 0 ? workspace.data() : nullptr, bytes, current_stream(device));
    has_kernel_ = status != CUBLAS_STATUS_NOT_SUPPORTED;
    has_kernel_ ? check(status, "multiplying") : task.log(status);
    return has_kernel_;
  }

 private:
  void set(cublasLtMatmulDescAttributes_t attribute, auto value) {
    check(CUBLAS(cublasLtMatmulDescSetAttribute)(product_.get(), attribute, &value, sizeof value),
          "describing a product");
  }

  void choose_kernel(cublasLtHandle_t handle, const Task& task) {
    const auto wishes =
        new_descriptor(CUBLAS(cublasLtMatmulPreferenceDestroy), CUBLAS(cublasLtMatmulPreferenceCreate));
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(CUBLAS(cublasLtMatmulPreferenceSetAttribute)(wishes.get(), attribute, &value, sizeof value),
            "describing a product");
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{32} << 20U);
    // The other ways to join partial sums round them to the result's type.
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(task.b));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(task.a));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(task.out));
    // The bias is read as the result is written, and has no preference of its own.
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
         std::min(alignment_of(task.out), alignment_of(task.bias.defined() ? task.bias : task.out)));
    int count = 0;
    const cublasStatus_t status =
        CUBLAS(cublasLtMatmulAlgoGetHeuristic)(handle, product_.get(), first_.get(), second_.get(),
                                               out_.get(), out_.get(), wishes.get(), 1, &choice_, &count);
    has_kernel_ = status == CUBLAS_STATUS_SUCCESS && count > 0;
    if (!has_kernel_) task.log(status);
  }

  Descriptor<cublasLtMatmulDescOpaque_t> product_;
  Descriptor<cublasLtMatrixLayoutOpaque_t> first_, second_, out_;
  cublasLtMatmulHeuristicResult_t choice_{};
  bool has_kernel_ = false;
};

/// All that a plan depends on.
using Key = std::array<std::int64_t, 15>;

Key key_of(const Task& task) {
  const auto& [out, a, b, bias] = task;
  return {out.size(0),     out.size(1),       a.size(1),
          out.stride(0),   a.stride(0),       a.stride(1),
          b.stride(0),     b.stride(1),       alignment_of(a),
          alignment_of(b), alignment_of(out), bias.defined() ? alignment_of(bias) : 0,
          data_type(a),    data_type(out),    compute_type_for(a.dtype())};
}

/// A plan holds its bias's address, so it is borrowed together with the handle.
struct Planner {
  cublasLtHandle_t handle = nullptr;
  std::map<Key, Plan> plans;
};

Planner* create_planner(Device /*device*/, cudaStream_t /*stream*/) {
  auto planner = std::make_unique<Planner>();
  check(CUBLAS(cublasLtCreate)(&planner->handle), "starting");
  return planner.release();
}

}  // namespace

bool try_cublas_lt(const Array& out, const Array& a, const Array& b, const Array& bias, Write write) {
  if (out.rank() != 2 || std::min({out.size(0), out.size(1), a.size(1)}) < 2) return false;
  if (!reading_of(a) || !reading_of(b)) return false;
  if (bias.defined() && (bias.device() != out.device() || bias.stride(0) != 1)) return false;

  const BorrowedHandle<Planner*> borrowed(out.device(), create_planner);
  auto& [handle, plans] = *static_cast<Planner*>(borrowed);
  constexpr std::size_t most_plans = 10'000;  // for inputs whose sizes never repeat
  if (plans.size() >= most_plans) plans.clear();
  const Task task{out, a, b, bias};
  return plans.try_emplace(key_of(task), handle, task).first->second.run(handle, task, write);
}

}  // namespace reel::kernels::cuda
