// In place of kernels/cuda/src/shared_library.cpp.

#include "stand_ins.hpp"

#include "cudnn_convolution.hpp"
#include "emulator/emulator.hpp"
#include "open_library.hpp"
#include "reel/core/fail.hpp"
#include "shared_library.hpp"

namespace reel::emulator {

void* real_cudnn_function(const char* name) {
  static const auto* const cudnn = new kernels::cuda::OpenLibrary("cuDNN", "cudnn", CUDNN_MAJOR);
  return cudnn->function(name);
}

LibraryCalls library_calls() {
  return {.products = calls("cublasGemm"),
          .convolutions = calls("cudnnConvolutionForward"),
          .input_gradients = calls("cudnnConvolutionBackwardData"),
          .weight_gradients = calls("cudnnConvolutionBackwardFilter"),
          .algorithm_queries = calls("cudnnGetAlgorithm"),
          .nondeterministic = calls("cudnnNondeterministic")};
}

}  // namespace reel::emulator

namespace reel::kernels::cuda {

std::string why_libraries_are_missing() {
  if (!emulator::is_switched_on("REEL_EMULATOR_HIDE_CUDNN")) return "";
  return OpenLibrary("cuDNN", "cudnn-hidden", CUDNN_MAJOR).problem();
}

void* find_function(Library library, const char* name) {
  emulator::Functions stand_ins =
      library == Library::cublas ? emulator::cublas_functions() : emulator::cudnn_functions();
  if (library == Library::cublas) stand_ins.merge(emulator::cublas_lt_functions());
  if (stand_ins.contains(name)) return stand_ins.at(name);
  if (library == Library::cublas) fail("{} has no stand-in; add one to tests/emulator/libraries", name);
  return emulator::real_cudnn_function(name);
}

}  // namespace reel::kernels::cuda
