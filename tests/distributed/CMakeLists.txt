# The layer's tests hold on any number of ranks, so they run alone, and again under mpirun.
reel_test_on_each_device(distributed reel::distributed reel::amp)

set(version "")
if(REEL_HAS_MPI AND MPIEXEC_EXECUTABLE)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE version ERROR_QUIET)
endif()
if(NOT version MATCHES "Open MPI|OpenRTE")
  message(STATUS "The tests on several ranks are left out: they need Open MPI's mpirun")
  return()
endif()
set(mpirun ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh ${MPIEXEC_EXECUTABLE})

# reel_test_on_ranks(NAME RANKS program argument...)
function(reel_test_on_ranks name ranks program)
  add_test(NAME ${name} COMMAND ${mpirun} -n ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

reel_test_on_ranks(distributed-2 2 test-distributed)
reel_test_on_ranks(distributed-3 3 test-distributed)

# Each of these ends its group.
reel_test_on_ranks(distributed-leaving 3 test-distributed --no-skip "--test-case=a rank that leaves*")
set_tests_properties(distributed-leaving PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
reel_test_on_ranks(distributed-throwing 3 test-distributed --no-skip "--test-case=a rank that throws*")
set_tests_properties(distributed-throwing PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 has given up"
                     FAIL_REGULAR_EXPRESSION "ERROR: (CHECK|test case)")

if(TARGET reel_on_cuda)
  add_executable(test-distributed-emulated)
  target_link_libraries(test-distributed-emulated PRIVATE reel_test_main reel_on_cuda reel_distributed_tests
                        reel_cuda_emulated)
  add_dependencies(emulated test-distributed-emulated)
  reel_test_on_ranks(distributed-emulated 2 test-distributed-emulated)
endif()

if(TARGET reel-cli)
  add_subdirectory(command)
endif()
