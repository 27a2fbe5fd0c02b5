// All of reel's use of cuDNN. It is the legacy API, which is deprecated, and so kept to this file.

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "borrowed_handle.hpp"
#include "convolution.hpp"
#include "factors.hpp"
#include "reel/core/allocator.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/cuda.hpp"
#include "refusal_log.hpp"
#include "shared_library.hpp"

#define CUDNN(name) REEL_LIBRARY_FUNCTION(cudnn, name)

namespace reel::kernels::cuda {
namespace {

void check(cudnnStatus_t status, const char* doing) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  char detail[512] = {};
  CUDNN(cudnnGetLastErrorString)(detail, sizeof detail);
  fail("cuDNN failed while {}: {} {}", doing, CUDNN(cudnnGetErrorString)(status), +detail);
}

bool has_succeeded(cudnnStatus_t status, const char* doing) {
  if (status == CUDNN_STATUS_SUCCESS) return true;
  log_refusal(text("cuDNN refused while {}: {}", doing, CUDNN(cudnnGetErrorString)(status)));
  return false;
}

/// False for a refusal, which is no fault.
bool is_accepted(cudnnStatus_t status, const char* doing) {
  if (CUDNN_STATUS_CATEGORY(status) != CUDNN_STATUS_NOT_SUPPORTED) check(status, doing);
  return has_succeeded(status, doing);
}

cudnnHandle_t create_handle(Device device, cudaStream_t stream) {
  // A handle allocates on the device, so cached blocks may be in its way.
  cudnnHandle_t handle = nullptr;
  if (CUDNN(cudnnCreate)(&handle) != CUDNN_STATUS_SUCCESS) {
    allocator(device).empty_cache();
    check(CUDNN(cudnnCreate)(&handle), "starting");
  }
  check(CUDNN(cudnnSetStream)(handle, stream), "taking the stream");
  return handle;
}

cudnnDataType_t data_type(DType dtype) {
  switch (dtype) {
    case float16: return CUDNN_DATA_HALF;
    case bfloat16: return CUDNN_DATA_BFLOAT16;
    case float64: return CUDNN_DATA_DOUBLE;
    default: return CUDNN_DATA_FLOAT;
  }
}

/// Unlike cuBLAS's, cuDNN's default rounds float32 to TF32.
cudnnMathType_t math_type(DType dtype) {
  if (element_size(dtype) == 2) return CUDNN_TENSOR_OP_MATH;
  return dtype == float32 && !reel::cuda::allow_tf32() ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH;
}

bool fits_in_int(const ConvolutionTask& task) {
  const Window& window = task.convolution.window;
  return std::max({task.input.numel(), task.weight.numel(), task.output.numel(), window.stride.height,
                   window.stride.width, window.dilation.height, window.dilation.width,
                   task.input.size(2) + 2 * window.padding.height,
                   task.input.size(3) + 2 * window.padding.width}) <= INT_MAX;
}

template <class Struct>
using Descriptor = std::unique_ptr<Struct, cudnnStatus_t (*)(Struct*)>;

template <class Struct>
Descriptor<Struct> new_descriptor(cudnnStatus_t (*create)(Struct**), cudnnStatus_t (*destroy)(Struct*)) {
  Struct* descriptor = nullptr;
  check(create(&descriptor), "making a descriptor");
  return {descriptor, destroy};
}

/// Sizes are given as N, C, H, W in both formats, and cuDNN derives the strides, also of axes of size 1.
template <class Set, class... First>
void set_sizes(Set set, const Array& array, First... first) {
  const auto size = [&](int dim) { return static_cast<int>(array.size(dim)); };
  check(set(first..., size(0), size(1), size(2), size(3)), "describing an array");
}

struct Algorithm {
  int number;
  cudnnMathType_t math;
  std::size_t workspace_bytes;
};

/// A task in cuDNN's terms.
class Described {
 public:
  Described(const ConvolutionTask& task, MemoryFormat format)
      : task_(task), handle_(task.input.device(), create_handle) {
    const cudnnTensorFormat_t order = format == channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
    const cudnnDataType_t type = data_type(task.input.dtype());
    set_sizes(CUDNN(cudnnSetTensor4dDescriptor), task.input, x_.get(), order, type);
    set_sizes(CUDNN(cudnnSetTensor4dDescriptor), task.output, y_.get(), order, type);
    set_sizes(CUDNN(cudnnSetFilter4dDescriptor), task.weight, w_.get(), type, order);
    const Window& window = task.convolution.window;
    const auto narrow = [](std::int64_t number) { return static_cast<int>(number); };
    check(CUDNN(cudnnSetConvolution2dDescriptor)(convolution_.get(), narrow(window.padding.height),
                                                 narrow(window.padding.width), narrow(window.stride.height),
                                                 narrow(window.stride.width), narrow(window.dilation.height),
                                                 narrow(window.dilation.width), CUDNN_CROSS_CORRELATION,
                                                 type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT),
          "describing a convolution");
    check(CUDNN(cudnnSetConvolutionGroupCount)(convolution_.get(), narrow(task.convolution.groups)),
          "describing a convolution");
  }

  /// Those that may be used, the likely fastest first. cuDNN's heuristic runs nothing, and does not wait.
  std::vector<Algorithm> algorithms() const {
    if (task_.pass == Pass::forward) {
      return ranked<cudnnConvolutionFwdAlgoPerf_t>(CUDNN(cudnnGetConvolutionForwardAlgorithm_v7),
                                                   CUDNN(cudnnGetConvolutionForwardWorkspaceSize), x_.get(),
                                                   w_.get(), y_.get());
    }
    if (task_.pass == Pass::input_grad) {
      return ranked<cudnnConvolutionBwdDataAlgoPerf_t>(CUDNN(cudnnGetConvolutionBackwardDataAlgorithm_v7),
                                                       CUDNN(cudnnGetConvolutionBackwardDataWorkspaceSize),
                                                       w_.get(), y_.get(), x_.get());
    }
    return ranked<cudnnConvolutionBwdFilterAlgoPerf_t>(CUDNN(cudnnGetConvolutionBackwardFilterAlgorithm_v7),
                                                       CUDNN(cudnnGetConvolutionBackwardFilterWorkspaceSize),
                                                       x_.get(), y_.get(), w_.get());
  }

  bool run(const Algorithm& algorithm) const {
    set_math(algorithm.math);
    const std::size_t bytes = algorithm.workspace_bytes;
    const Array workspace = Array::empty(bytes, uint8, task_.input.device());
    const Factors factors(task_.input.dtype(), task_.write);
    const auto call = [&](auto compute, auto number, auto a, const Array& a_array, auto b,
                          const Array& b_array, auto result) {
      return is_accepted(
          compute(handle_, factors.alpha(), a, a_array.data(), b, b_array.data(), convolution_.get(), number,
                  workspace.data(), bytes, factors.beta(), result, task_.result().data()),
          "convolving");
    };
    if (task_.pass == Pass::forward) {
      return call(CUDNN(cudnnConvolutionForward), static_cast<cudnnConvolutionFwdAlgo_t>(algorithm.number),
                  x_.get(), task_.input, w_.get(), task_.weight, y_.get());
    }
    if (task_.pass == Pass::input_grad) {
      return call(CUDNN(cudnnConvolutionBackwardData),
                  static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm.number), w_.get(), task_.weight,
                  y_.get(), task_.output, x_.get());
    }
    return call(CUDNN(cudnnConvolutionBackwardFilter),
                static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm.number), x_.get(), task_.input,
                y_.get(), task_.output, w_.get());
  }

 private:
  void set_math(cudnnMathType_t math) const {
    check(CUDNN(cudnnSetConvolutionMathType)(convolution_.get(), math), "setting the math type");
  }

  /// The limit follows from the sizes, and not from the free memory, so that every run chooses alike.
  std::size_t most_workspace_bytes() const {
    const std::int64_t elements = task_.input.numel() + task_.weight.numel() + task_.output.numel();
    return std::max<std::size_t>(std::size_t{256} << 20U, 2 * elements * element_size(task_.input.dtype()));
  }

  template <class Offer>
  std::vector<Algorithm> ranked(auto query, auto workspace_size, auto a, auto b, auto result) const {
    const DType dtype = task_.input.dtype();
    set_math(math_type(dtype));
    std::vector<Offer> offers(2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT);  // each with and without tensor cores
    int count = 0;
    // A question that fails for any reason rules out only what it asked about.
    if (!has_succeeded(query(handle_, a, b, convolution_.get(), result, static_cast<int>(offers.size()),
                             &count, offers.data()),
                       "choosing an algorithm"))
      return {};
    offers.resize(count);

    std::vector<Algorithm> usable;
    for (const Offer& offer : offers) {
      if (offer.status != CUDNN_STATUS_SUCCESS) continue;
      if (reel::cuda::cudnn_deterministic() && offer.determinism != CUDNN_DETERMINISTIC) continue;
      // An offer may name another math type than was asked for. To follow it would cost float32 its
      // precision.
      Algorithm algorithm{offer.algo, element_size(dtype) == 2 ? offer.mathType : math_type(dtype), 0};
      set_math(algorithm.math);
      const cudnnStatus_t status =
          workspace_size(handle_, a, b, convolution_.get(), result, offer.algo, &algorithm.workspace_bytes);
      if (has_succeeded(status, "sizing a workspace") && algorithm.workspace_bytes <= most_workspace_bytes())
        usable.push_back(algorithm);
    }
    return usable;
  }

  const ConvolutionTask& task_;
  BorrowedHandle<cudnnHandle_t> handle_;
  Descriptor<cudnnTensorStruct> x_ =
      new_descriptor(CUDNN(cudnnCreateTensorDescriptor), CUDNN(cudnnDestroyTensorDescriptor));
  Descriptor<cudnnTensorStruct> y_ =
      new_descriptor(CUDNN(cudnnCreateTensorDescriptor), CUDNN(cudnnDestroyTensorDescriptor));
  Descriptor<cudnnFilterStruct> w_ =
      new_descriptor(CUDNN(cudnnCreateFilterDescriptor), CUDNN(cudnnDestroyFilterDescriptor));
  Descriptor<cudnnConvolutionStruct> convolution_ =
      new_descriptor(CUDNN(cudnnCreateConvolutionDescriptor), CUDNN(cudnnDestroyConvolutionDescriptor));
};

/// All that the choice of an algorithm depends on.
using Key = std::array<std::int64_t, 22>;

Key key_of(const ConvolutionTask& task, MemoryFormat format) {
  const Shape& x = task.input.shape();
  const Shape& w = task.weight.shape();
  const Window& window = task.convolution.window;
  const auto number = [](auto value) { return static_cast<std::int64_t>(value); };
  return {x[0],
          x[1],
          x[2],
          x[3],
          w[0],
          w[1],
          w[2],
          w[3],
          window.stride.height,
          window.stride.width,
          window.padding.height,
          window.padding.width,
          window.dilation.height,
          window.dilation.width,
          task.convolution.groups,
          number(task.pass),
          number(task.write),
          number(format),
          number(task.input.dtype()),
          task.input.device().index(),
          math_type(task.input.dtype()),
          number(reel::cuda::cudnn_deterministic())};
}

std::string describe(const ConvolutionTask& task, MemoryFormat format) {
  constexpr std::array passes{"forward pass", "input's gradient", "weight's gradient"};
  return text("the {} of {} {} with {}, in {}", passes.at(static_cast<std::size_t>(task.pass)),
              task.input.dtype(), task.input.shape(), task.weight.shape(),
              format == channels_last ? "NHWC" : "NCHW");
}

/// For each kind of task, the algorithms that have not refused it yet.
class Choices {
 public:
  std::optional<Algorithm> best(const ConvolutionTask& task, MemoryFormat format) {
    const Key key = key_of(task, format);
    const std::lock_guard lock(mutex_);
    auto found = known_.find(key);
    if (found == known_.end()) {
      if (known_.size() >= most_known) known_.clear();
      found = known_.emplace(key, Described(task, format).algorithms()).first;
      if (found->second.empty()) log_refusal("cuDNN has no algorithm for " + describe(task, format));
    }
    if (found->second.empty()) return {};
    return found->second.front();
  }

  void drop(const ConvolutionTask& task, MemoryFormat format, const Algorithm& refused) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(key_of(task, format));
    if (found == known_.end()) return;
    std::erase_if(found->second, [&](const Algorithm& algorithm) {
      return algorithm.number == refused.number && algorithm.math == refused.math;
    });
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    known_.clear();
  }

 private:
  static constexpr std::size_t most_known = 10'000;  // for inputs whose sizes never repeat

  std::mutex mutex_;
  std::map<Key, std::vector<Algorithm>> known_;
};

Choices& choices() {
  static auto* const choices = new Choices();  // never destroyed: static objects may compute
  return *choices;
}

}  // namespace

bool cudnn_offers(const ConvolutionTask& task, MemoryFormat format) {
  return fits_in_int(task) && choices().best(task, format).has_value();
}

bool run_on_cudnn(const ConvolutionTask& task, MemoryFormat format) {
  while (const std::optional<Algorithm> algorithm = choices().best(task, format)) {
    if (Described(task, format).run(*algorithm)) return true;
    choices().drop(task, format, *algorithm);
  }
  return false;
}

void forget_cudnn_algorithms() { choices().clear(); }

}  // namespace reel::kernels::cuda
