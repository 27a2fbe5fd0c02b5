# The CUDA back end on the CPU: a program links reel_cuda_emulated in place of reel::cuda.

find_path(REEL_BOOST_CONTEXT_INCLUDE_DIR boost/context/detail/fcontext.hpp)
find_library(REEL_BOOST_CONTEXT_LIBRARY NAMES libboost_context.a boost_context)
if(NOT REEL_BOOST_CONTEXT_INCLUDE_DIR OR NOT REEL_BOOST_CONTEXT_LIBRARY OR NOT LINUX)
  message(WARNING "The CUDA back end is not tested: its emulator needs Linux and Boost.Context")
  return()
endif()

add_library(reel_emulator_headers INTERFACE)
target_include_directories(reel_emulator_headers INTERFACE include libraries)
target_include_directories(reel_emulator_headers SYSTEM INTERFACE ${REEL_CUDA_INCLUDE_DIRS})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(reel_emulator STATIC ${sources})
reel_compile_options(reel_emulator)
target_compile_options(reel_emulator PRIVATE -O2 -U_FORTIFY_SOURCE)  # its longjmp refuses another stack
target_include_directories(reel_emulator SYSTEM PRIVATE ${REEL_BOOST_CONTEXT_INCLUDE_DIR})
target_link_libraries(reel_emulator PUBLIC reel_emulator_headers PRIVATE ${REEL_BOOST_CONTEXT_LIBRARY})

# reel_emulate(TARGET source...) adds the sources, and has the C++ compiler take the .cu files among them.
# Call it in the folder that makes the target.
function(reel_emulate target)
  target_sources(${target} PRIVATE ${ARGN})
  list(FILTER ARGN INCLUDE REGEX "\\.cu$")
  set(options -include ${PROJECT_SOURCE_DIR}/tests/emulator/include/emulator/prelude.hpp
              -fsanitize=alignment,bounds -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno
              -Wno-unknown-pragmas -Wno-psabi)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${options}"
                                                 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# The stand-ins for cuBLAS and cuDNN take the place of the file that opens the real ones.
file(GLOB stand_ins CONFIGURE_DEPENDS libraries/*.cpp)
get_property(sources TARGET reel_cuda PROPERTY REEL_SOURCES)
set(real_libraries ${PROJECT_SOURCE_DIR}/kernels/cuda/src/shared_library.cpp)
list(REMOVE_ITEM sources ${real_libraries})
add_library(reel_cuda_emulated STATIC)
reel_emulate(reel_cuda_emulated ${sources} ${stand_ins})
reel_cuda_back_end(reel_cuda_emulated)
target_link_libraries(reel_cuda_emulated PUBLIC reel_emulator)

# That file is compiled all the same, for the linter.
add_library(reel_cuda_real_libraries OBJECT EXCLUDE_FROM_ALL ${real_libraries})
reel_cuda_back_end(reel_cuda_real_libraries)
target_link_libraries(reel_cuda_real_libraries PRIVATE reel_emulator_headers)

file(GLOB sources CONFIGURE_DEPENDS tests/*.cpp tests/*.cu)
reel_test_program(emulator reel_emulator)
reel_emulate(test-emulator ${sources})
target_include_directories(test-emulator PRIVATE ${PROJECT_SOURCE_DIR}/kernels/cuda/include
                           ${PROJECT_SOURCE_DIR}/kernels/cuda/src)
add_test(NAME emulator-without-keys COMMAND test-emulator)
set_tests_properties(emulator-without-keys PROPERTIES ENVIRONMENT REEL_EMULATOR_NO_KEYS=1)

add_custom_target(emulated)
add_dependencies(emulated test-emulator)
if(TARGET reel_cli)
  add_executable(reel-emulated)
  target_link_libraries(reel-emulated PRIVATE reel_cli reel_cuda_emulated)
  add_dependencies(emulated reel-emulated)
endif()
if(TARGET reel_bench)  # for the rehearsal of the GPU bundle
  add_executable(reel-bench-emulated EXCLUDE_FROM_ALL)
  target_link_libraries(reel-bench-emulated PRIVATE reel_bench reel_bench_common reel_cuda_emulated)
endif()
