find_package(doctest REQUIRED)
find_package(TBB REQUIRED)

add_library(reel_test_main OBJECT support/main.cpp)
reel_compile_options(reel_test_main UNOPTIMIZED)
target_link_libraries(reel_test_main PUBLIC doctest::doctest reel::core reel_core_internal PRIVATE TBB::tbb)
target_include_directories(reel_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(reel_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           DOCTEST_CONFIG_USE_STD_HEADERS)

# reel_test_program(NAME library...) makes the program test-NAME.
# Tests run in the project's root, so that they can name its files by relative paths.
function(reel_test_program name)
  add_executable(test-${name})
  reel_compile_options(test-${name} UNOPTIMIZED)
  target_link_libraries(test-${name} PRIVATE reel_test_main ${ARGN})
  add_test(NAME ${name} COMMAND test-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# The same, with the sources in the calling folder.
function(reel_test name)
  reel_test_program(${name} ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(test-${name} PRIVATE ${sources})
endfunction()

# The same, for tests that device/ also links into programs that run them on CUDA.
function(reel_test_on_each_device name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(reel_${name}_tests OBJECT ${sources})
  reel_compile_options(reel_${name}_tests UNOPTIMIZED)
  target_link_libraries(reel_${name}_tests PUBLIC reel_test_main ${ARGN})
  reel_test_program(${name} reel_${name}_tests)
endfunction()

if(REEL_HAS_CUDA_HEADERS)
  add_subdirectory(emulator)
endif()
foreach(folder IN LISTS reel_layers ITEMS allocations library)
  add_subdirectory(${folder})
endforeach()
if(REEL_BUILD_APPS)
  add_subdirectory(apps)
  add_subdirectory(eval)
  add_subdirectory(examples)
  add_subdirectory(lessons)
endif()
if(TARGET reel_cuda_emulated)
  add_subdirectory(cuda)
  add_subdirectory(device)
endif()
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(interop)
