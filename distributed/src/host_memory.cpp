#include "host_memory.hpp"

#include <array>
#include <vector>

#include "reel/autograd/thread_modes.hpp"
#include "reel/core/cuda_runtime.hpp"
#include "reel/core/geometry.hpp"
#include "reel/core/pinned_memory.hpp"
#include "reel/distributed/process_group.hpp"
#include "transport.hpp"

namespace reel::distributed {
namespace {

class PinnedStorage final : public Storage {
 public:
  PinnedStorage(detail::PinnedMemory& source, std::size_t bytes, int index)
      : Storage(source.allocate_pinned(bytes, index), bytes, Device()), source_(source) {}
  ~PinnedStorage() override { source_.free_pinned(data()); }

 private:
  detail::PinnedMemory& source_;
};

/// `numel` elements of any dtype, from that byte on.
Tensor window(const Tensor& memory, std::int64_t first_byte, std::int64_t numel, DType dtype) {
  return Tensor(Array(memory.array().storage(), first_byte / element_size(dtype), {numel}, {1}, dtype));
}

}  // namespace

Tensor host_memory(std::int64_t numel, DType dtype, Device device) {
  if (device.is_cpu() || numel == 0) return Tensor(Array::empty({numel}, dtype));
  auto& source = dynamic_cast<detail::PinnedMemory&>(detail::cuda_runtime(device));
  const auto bytes = static_cast<std::size_t>(numel * element_size(dtype));
  return Tensor(
      Array(Ref<Storage>::make<PinnedStorage>(source, bytes, device.index()), 0, {numel}, {1}, dtype));
}

Tensor host_scratch(int use, std::int64_t numel, DType dtype, Device device) {
  if (device.is_cpu()) return host_memory(numel, dtype, device);
  static auto* const kept = new std::array<Tensor, 2>();  // never freed: at exit the driver may be gone
  Tensor& block = kept->at(use);
  const std::int64_t bytes = numel * element_size(dtype);
  if (!block.defined() || block.numel() < bytes) block = host_memory(bytes, uint8, device);
  return window(block, 0, numel, dtype);
}

std::int64_t broadcast_together(std::span<const Tensor> tensors, int src) {
  if (!transport() || tensors.empty()) return 0;
  const detail::Unwatched unwatched;
  constexpr std::int64_t alignment = 8;
  std::vector<std::int64_t> starts{0};
  for (const Tensor& tensor : tensors)
    starts.push_back(starts.back() + ceil_div(tensor.nbytes(), alignment) * alignment);
  const Tensor message = host_scratch(0, starts.back(), uint8, tensors[0].device());
  const auto place_of = [&](std::size_t i) {
    return window(message, starts[i], tensors[i].numel(), tensors[i].dtype()).view(tensors[i].shape());
  };

  const bool is_source = get_rank() == src;
  if (is_source) message.zero_();  // so that the gaps carry nothing of this process's memory
  for (std::size_t i = 0; is_source && i < tensors.size(); ++i) place_of(i).copy_(tensors[i]);
  transport()->broadcast({message.array().data<std::byte>(), static_cast<std::size_t>(message.numel())}, src);
  for (std::size_t i = 0; !is_source && i < tensors.size(); ++i) tensors[i].detach().copy_(place_of(i));
  return message.numel();
}

}  // namespace reel::distributed
