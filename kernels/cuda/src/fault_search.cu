#include <algorithm>

#include "faults.hpp"
#include "values.cuh"

namespace reel::kernels::cuda {
namespace {

__device__ bool is_allowed(const Values& values, std::int64_t place, const Requirement& requirement) {
  if (requirement.kind == Requirement::Kind::probability) {
    const auto share = values.load<double>(place);
    return share >= 0 && share <= 1;
  }
  const auto index = values.load<std::int64_t>(place);
  return (index >= requirement.lowest && index < requirement.size) ||
         (requirement.ignores && index == requirement.ignored);
}

__global__ void find_first_fault(FaultRecord* record, Values values, std::int64_t count,
                                 Requirement requirement) {
  for (const std::int64_t i : elements(count)) {
    if (is_allowed(values, i, requirement)) continue;
    atomicMax(&record->from_end, static_cast<unsigned long long>(count - i));
    return;
  }
}

/// A kernel of its own, since only when all the blocks have searched is it known which fault is the first.
__global__ void describe_fault(FaultRecord* record, Values values, std::int64_t count,
                               Requirement requirement) {
  if (record->from_end == 0 || record->found) return;
  record->found = true;
  record->dtype = values.dtype;
  record->place = count - static_cast<std::int64_t>(record->from_end);
  record->integer = values.load<std::int64_t>(record->place);
  record->real = values.load<double>(record->place);
  record->requirement = requirement;
}

}  // namespace

void search_for_fault(FaultRecord* record, const Array& values, const Requirement& requirement) {
  const std::int64_t count = values.numel();
  launch(values.device(), find_first_fault, grid_for(count), record, values, count, requirement);
  launch(values.device(), describe_fault, {1, 1}, record, values, count, requirement);
}

cudaError_t try_kernels(int& capability) {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(describe_fault));
  capability = attributes.ptxVersion;
  return status;
}

int oldest_capability() {
#ifdef __CUDA_ARCH_LIST__
  return std::min({__CUDA_ARCH_LIST__}) / 10;
#else
  return 75;  // the oldest that nvcc accepts
#endif
}

}  // namespace reel::kernels::cuda
