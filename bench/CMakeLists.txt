find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

add_library(reel_bench_common OBJECT src/record.cpp src/timing.cpp src/products.cpp src/convolutions.cpp)
reel_compile_options(reel_bench_common)
target_link_libraries(reel_bench_common PUBLIC fmt::fmt)

add_library(reel_bench OBJECT src/inference.cpp src/main.cpp src/matmul.cpp src/ops.cpp src/peak.cpp
            src/tape.cpp src/training.cpp)
reel_compile_options(reel_bench)
target_include_directories(reel_bench PRIVATE src)  # Highway includes peak.cpp again, by its name
target_link_libraries(reel_bench PRIVATE reel_bench_common reel::reel CLI11::CLI11 hwy::hwy Threads::Threads)

add_executable(reel-bench)
target_link_libraries(reel-bench PRIVATE reel_bench reel_bench_common reel::cuda)

add_custom_target(benchmarks)
add_dependencies(benchmarks reel-bench)

add_library(reel_bench_peer OBJECT EXCLUDE_FROM_ALL src/peer_main.cpp)
reel_compile_options(reel_bench_peer)
target_link_libraries(reel_bench_peer PRIVATE CLI11::CLI11 fmt::fmt)

function(reel_bench_peer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  reel_compile_options(${name})
  target_link_libraries(${name} PRIVATE reel_bench_common reel_bench_peer)
  add_dependencies(benchmarks ${name})
endfunction()

# Debian's CMake package for oneDNN demands OpenCL's headers, which the CPU engine does not need.
find_path(REEL_DNNL_INCLUDE_DIR dnnl.hpp)
find_library(REEL_DNNL_LIBRARY dnnl)
if(REEL_DNNL_INCLUDE_DIR AND REEL_DNNL_LIBRARY)
  reel_bench_peer(onednn-bench src/onednn.cpp src/onednn_convolution.cpp)
  target_include_directories(onednn-bench SYSTEM PRIVATE ${REEL_DNNL_INCLUDE_DIR})
  target_link_libraries(onednn-bench PRIVATE ${REEL_DNNL_LIBRARY})
endif()

# LibTorch comes with the PyTorch that scripts/peers-python.sh installs: conda puts it in the environment's
# root, and pip in the package's.
set(cache $ENV{XDG_CACHE_HOME})
if(NOT cache)
  set(cache $ENV{HOME}/.cache)
endif()
file(GLOB torch_packages ${cache}/reel/peers/lib/python*/site-packages/torch)
foreach(root IN LISTS torch_packages ITEMS ${cache}/reel/peers)
  set(api ${root}/include/torch/csrc/api/include)
  if(EXISTS ${api}/torch/torch.h AND EXISTS ${root}/lib/libtorch_cpu.so AND NOT TARGET libtorch-bench)
    reel_bench_peer(libtorch-bench src/libtorch.cpp)
    # After the system's headers, since the environment may have an fmt of its own.
    target_compile_options(libtorch-bench PRIVATE -idirafter${root}/include -idirafter${api})
    target_link_libraries(libtorch-bench PRIVATE ${root}/lib/libtorch_cpu.so ${root}/lib/libc10.so)
    # They may need a newer C++ library than the compiler's, which they find at run time.
    target_link_options(libtorch-bench PRIVATE LINKER:--allow-shlib-undefined)
  endif()
endforeach()
