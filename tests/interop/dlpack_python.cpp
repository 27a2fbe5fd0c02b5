// Usage: dlpack-python LIBPYTHON ARGUMENT...
// Runs Python in a process that has reel in it, so that a script can call the functions below with ctypes.
// A static reel cannot go into a library that Python would load.

#include <dlfcn.h>

#include <iostream>
#include <string>

#include "reel/autograd/dlpack.hpp"
#include "reel/core/error.hpp"

namespace {

reel::Tensor held;

}  // namespace

extern "C" {

/// Returns why the tensor was refused, or nothing.
const char* reel_take(DLManagedTensor* managed) {
  static std::string refusal;
  try {
    held = reel::from_dlpack(managed);
    return nullptr;
  } catch (const reel::Error& error) {
    refusal = error.what();
    return refusal.c_str();
  }
}

DLManagedTensor* reel_lend() { return reel::to_dlpack(held); }
void reel_clone() { held = held.clone(); }
void reel_zero() { held.zero_(); }
void reel_drop() { held = reel::Tensor(); }
}

int main(int argc, char** argv) {
  void* python = argc > 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : nullptr;
  void* run = python ? dlsym(python, "Py_BytesMain") : nullptr;
  if (!run) {
    std::cerr << "usage: dlpack-python LIBPYTHON ARGUMENT..., with the path of Python's shared library\n";
    return 1;
  }
  return reinterpret_cast<int (*)(int, char**)>(run)(argc - 1, argv + 1);
}
