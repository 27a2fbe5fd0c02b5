#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reel/core/dtype.hpp"

// What the stand-ins for cuBLAS and cuDNN share. They follow the libraries' manuals, and know nothing of
// how reel calls them.

namespace reel::emulator {

using Functions = std::map<std::string, void*>;
Functions cublas_functions();
Functions cublas_lt_functions();
Functions cudnn_functions();

/// An entry of Functions. It compiles only if the stand-in has the type that the real header declares.
#define REEL_STAND_IN(name, stand_in) \
  {#name, reinterpret_cast<void*>(static_cast<decltype(&::name)>(stand_in))}

/// Thrown at a broken rule, and turned into the call's status.
struct Objection {
  int status;
  std::string reason;
};

inline void require(bool holds, int status, const char* reason) {
  if (!holds) throw Objection{status, reason};
}

/// Whether the environment variable is 1.
bool is_switched_on(const char* variable);

/// Why this thread's last call failed.
std::string& last_objection();

/// The status of a call that runs `body`. Success is 0 in both libraries.
template <class Status, class Body>
Status answer(const Body& body) {
  try {
    body();
    return Status{};
  } catch (const Objection& objection) {
    last_objection() = objection.reason;
    return static_cast<Status>(objection.status);
  }
}

/// What a handle of either library holds.
struct Handle {
  explicit Handle(int failure);
  /// Requires that the handle's device is the current one, and that a stream is bound.
  void check(int status) const;

  int device = -1;
  cudaStream_t stream = nullptr;
};

/// Reads `alpha` or `beta`, which must be of `type`. A pointer does not tell its type, so only numbers whose
/// low half is zero are taken, as 1, 0.5 and -2 are: a narrower type puts its sign and exponent there.
double read_factor(const void* factor, DType type, int status);

/// Elements in device memory: (i, j, ...) lies `i * strides[0] + j * strides[1] + ...` after the first.
struct Operand {
  const void* first;
  DType dtype;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;

  /// Requires that all lie in one allocation of a device, at an address that is a multiple of `alignment`.
  void check(const char* name, std::int64_t alignment, int status) const;

  // For queued work. The values are in row-major order.
  std::vector<double> load(bool as_tf32 = false) const;
  /// Each element becomes alpha * value + beta * element, and is not read if beta is 0.
  void store(const std::vector<double>& values, double alpha, double beta) const;
};

/// to[i] += factor * from[i]
void add_multiple(double* to, double factor, const double* from, std::int64_t count);

}  // namespace reel::emulator
