#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <mutex>

#include "reel/core/array.hpp"

// A kernel cannot throw, and waiting for each check would stall the device. So the checks leave the first
// element that they find out of range in a record on the device, which the host reads when it next waits.

namespace reel::kernels::cuda {

/// What the elements of an array must be.
struct Requirement {
  enum class Kind : std::uint8_t { index, label, probability };

  Kind kind = Kind::index;
  char op[64] = {};
  char what[24] = {};
  std::int64_t lowest = 0;
  std::int64_t size = 0;
  std::int64_t ignored = 0;  ///< allowed too, if `ignores`
  bool ignores = false;
};

/// All zeros while nothing is wrong.
struct FaultRecord {
  /// While an array is searched: how far from its end the first bad element is.
  unsigned long long from_end;
  bool found;
  DType dtype;
  std::int64_t place;
  std::int64_t integer;  ///< the element, as an index or a label
  double real;           ///< the element, as a probability
  Requirement requirement;
};

class Faults {
 public:
  explicit Faults(Device device) : device_(device) {}

  /// Queues a search of the contiguous `values`.
  void require(const Array& values, const Requirement& requirement);
  /// If searches were queued since the last call, waits for the device, and throws what they found.
  bool report_if_checked();

 private:
  Device device_;
  std::mutex mutex_;
  FaultRecord* record_ = nullptr;  ///< on the device
  bool checked_ = false;
};

// In fault_search.cu.
void search_for_fault(FaultRecord* record, const Array& values, const Requirement& requirement);
/// The oldest compute capability that the kernels were compiled for, as 75 for 7.5.
int oldest_capability();
/// Whether the current device can load the kernels, and for which capability. It opens the device's context.
cudaError_t try_kernels(int& capability);

}  // namespace reel::kernels::cuda
