# scripts/fuzz.sh configures this folder as a project of its own, with Clang. It instruments only what a
# fuzzer explores, and links the rest from the ordinary build.

if(TARGET reel)
  # Inside reel's own build nothing here is compiled; the target tells clang-tidy how it would be.
  add_library(reel_fuzzers OBJECT EXCLUDE_FROM_ALL npy_fuzzer.cpp npz_fuzzer.cpp safetensors_fuzzer.cpp)
  reel_compile_options(reel_fuzzers)
  target_include_directories(reel_fuzzers PRIVATE ..)
  target_link_libraries(reel_fuzzers PRIVATE reel::data)
  if(TARGET reel::eval_syntax)
    target_sources(reel_fuzzers PRIVATE program_fuzzer.cpp)
    target_link_libraries(reel_fuzzers PRIVATE reel::eval_syntax)
  endif()
  if(TARGET reel::experiment)
    target_sources(reel_fuzzers PRIVATE csv_fuzzer.cpp)
    target_include_directories(reel_fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/apps/experiment/src)
    target_link_libraries(reel_fuzzers PRIVATE reel::experiment reel_data_internal)
  endif()
  return()
endif()

cmake_minimum_required(VERSION 3.25)
project(reel_fuzz LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(REEL_LIBRARY_DIR ${root}/build/lib CACHE PATH "The ordinary build's libraries")

foreach(package fmt hwy nlohmann_json TBB ZLIB)
  find_package(${package} REQUIRED)
endforeach()
include(${root}/cmake/Libzip.cmake)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined
                    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)
foreach(layer core kernels autograd data)
  include_directories(${root}/${layer}/include ${root}/${layer}/internal)
endforeach()
include_directories(${root}/tests ${REEL_ZIP_INCLUDE_DIR})
link_libraries(fmt::fmt)

# Built with AddressSanitizer, the allocator stops caching and rounding, which would hide overruns.
file(GLOB core_sources CONFIGURE_DEPENDS ${root}/core/src/*.cpp)
add_library(core OBJECT ${core_sources})

add_compile_options(-fsanitize=fuzzer-no-link)

function(reel_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE core ${ARGN} ${REEL_LIBRARY_DIR}/libreel_autograd.a
                        ${REEL_LIBRARY_DIR}/libreel_kernels.a hwy::hwy TBB::tbb)
endfunction()

file(GLOB reader_sources CONFIGURE_DEPENDS ${root}/data/src/*.cpp)
list(FILTER reader_sources INCLUDE REGEX "/(atomic_file|files|np[yz]|safetensors|source|stored_type|zip)[^/]*$")
add_library(readers STATIC ${reader_sources})
target_link_libraries(readers PUBLIC nlohmann_json::nlohmann_json ZLIB::ZLIB ${REEL_ZIP_LIBRARY})
foreach(format npy npz safetensors)
  reel_fuzzer(${format} readers)
endforeach()

set(runner ${root}/apps/experiment)
file(GLOB table_sources CONFIGURE_DEPENDS ${root}/data/src/csv/*.cpp ${root}/data/src/text/*.cpp
     ${runner}/src/csv/*.cpp)
add_library(tables STATIC ${table_sources})
target_include_directories(tables PUBLIC ${runner}/include ${runner}/src ${root}/nn/include ${root}/optim/include
                           ${root}/amp/include PRIVATE ${root}/data/src)
reel_fuzzer(csv tables ${REEL_LIBRARY_DIR}/libreel_experiment.a ${REEL_LIBRARY_DIR}/libreel_data.a utf8proc)

file(GLOB parser_sources CONFIGURE_DEPENDS ${root}/apps/eval/syntax/src/*.cpp)
add_library(parser STATIC ${parser_sources})
target_include_directories(parser PUBLIC ${root}/apps/eval/syntax/include)
reel_fuzzer(program parser)
