// Finding the devices, which happens at the first question about them.

#include <memory>
#include <mutex>
#include <vector>

#include "context.hpp"
#include "cuda_backend.hpp"
#include "reel/core/cuda_runtime.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/pinned_memory.hpp"
#include "reel/kernels/cuda.hpp"
#include "shared_library.hpp"

namespace reel::kernels::cuda {
namespace {

using reel::cuda::DeviceProperties;

std::string version_name(int version) { return text("{}.{}", version / 1000, version % 1000 / 10); }

std::string why_no_devices(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorNoDevice)
    return "the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides it";
  int driver = 0;
  if (status != cudaErrorInsufficientDriver || cudaDriverGetVersion(&driver) != cudaSuccess)
    return text("the NVIDIA driver did not start: {}", cudaGetErrorString(status));
  if (driver == 0) return "there is no NVIDIA driver on this machine";
  return text("the NVIDIA driver is for CUDA {}, and this program needs {}", version_name(driver),
              version_name(CUDART_VERSION));
}

/// Asked of one card at a time, since it takes a moment and some of the card's memory.
std::string why_kernels_fail(int index, const DeviceProperties& card, Context& context) {
  cudaError_t status = cudaSetDevice(index);
  if (status == cudaSuccess) status = try_kernels(context.code_capability);
  if (status == cudaSuccess) return "";
  cudaGetLastError();
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction)
    return text("the {} cannot be opened: {}", card.name, cudaGetErrorString(status));
  return text("this program has no kernels for the {}; add {} to REEL_CUDA_ARCHITECTURES", card.name,
              10 * card.major + card.minor);
}

struct Card {
  explicit Card(int index) : context(Device::cuda(index)) {
    cudaDeviceProp found{};
    if (const cudaError_t status = cudaGetDeviceProperties(&found, index); status != cudaSuccess) {
      obstacle = text("the driver cannot describe it: {}", cudaGetErrorString(status));
      return;
    }
    properties = {found.name, found.major, found.minor, static_cast<std::int64_t>(found.totalGlobalMem),
                  found.multiProcessorCount};
    if (const int oldest = oldest_capability(); 10 * found.major + found.minor < oldest) {
      obstacle = text("the {} has compute capability {}.{}, and this program was built for {}.{} and later",
                      properties.name, found.major, found.minor, oldest / 10, oldest % 10);
    }
  }

  Context context;
  DeviceProperties properties;
  std::string obstacle;
  std::once_flag tried;
};

class Runtime final : public detail::CudaRuntime, public detail::PinnedMemory {
 public:
  Runtime() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    why_none_ = status == cudaSuccess && count > 0 ? why_libraries_are_missing() : why_no_devices(status);
    for (int index = 0; why_none_.empty() && index < count; ++index)
      cards_.push_back(std::make_unique<Card>(index));
    cudaGetLastError();  // what went wrong here is no fault of the program's next launch
  }

  int device_count() override { return static_cast<int>(cards_.size()); }

  std::string obstacle(int index) override {
    if (cards_.empty()) return why_none_;
    if (index < 0 || index >= device_count())
      return text("this machine has {} GPU{}, counted from 0", cards_.size(), cards_.size() == 1 ? "" : "s");
    Card& card = *cards_[index];
    std::call_once(card.tried, [&] {
      if (card.obstacle.empty()) card.obstacle = why_kernels_fail(index, card.properties, card.context);
    });
    return card.obstacle;
  }

  Context& context(int index) { return cards_[index]->context; }
  Allocator& allocator(int index) override { return context(index).allocator; }
  const Backend& backend() override { return backend_; }
  const DeviceProperties& properties(int index) override { return cards_[index]->properties; }
  std::int64_t reserved_bytes(int index) override { return context(index).allocator.reserved_bytes(); }
  void synchronize(int index) override { context(index).synchronize(); }

  void report_faults() override {
    for (const auto& card : cards_) card->context.faults.report_if_checked();
  }

  void* allocate_pinned(std::size_t bytes, int index) override {
    context(index).stream();  // or the driver would open device 0 for it
    void* block = nullptr;
    check(cudaMallocHost(&block, bytes), "pinning some of the host's memory");
    return block;
  }
  void free_pinned(void* block) noexcept override { cudaFreeHost(block); }

 private:
  std::string why_none_;
  std::vector<std::unique_ptr<Card>> cards_;
  CudaBackend backend_;
};

}  // namespace

Context& context(Device device) {
  return static_cast<Runtime&>(detail::cuda_runtime(device)).context(device.index());
}

}  // namespace reel::kernels::cuda

reel::detail::CudaRuntime* reel_cuda_runtime() {
  static auto* const runtime = new reel::kernels::cuda::Runtime();  // never destroyed, as its contexts
  return runtime;
}
