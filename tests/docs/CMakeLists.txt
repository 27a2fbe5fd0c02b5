# The C++ blocks of these pages are compiled and run; extract.cmake says how a page is read.
set(pages README.md docs/tensors.md docs/autograd.md docs/nn.md docs/pytorch.md docs/files.md docs/data.md
          docs/training.md docs/amp.md docs/loss-scaling.md docs/gpu.md docs/profiling.md docs/tables.md
          docs/images.md docs/checker.md docs/explain.md docs/embedding.md docs/sparse.md
          docs/dlpack.md docs/quantization.md docs/distributed.md)
set(libraries reel::reel reel::distributed)
if(TARGET reel::experiment)
  list(APPEND pages docs/runner.md)
  list(APPEND libraries reel::experiment)
endif()
list(TRANSFORM pages PREPEND ${PROJECT_SOURCE_DIR}/)

set(examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
add_custom_command(
  OUTPUT ${examples}
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=${examples} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${pages} extract.cmake
  COMMENT "Extracting the code of the docs"
  VERBATIM)
# An example may name a value only to show its type.
set_source_files_properties(${examples} PROPERTIES COMPILE_OPTIONS
                            "-Wno-unused-variable;-Wno-unused-but-set-variable")

reel_test(docs ${libraries})
target_sources(test-docs PRIVATE ${examples})
target_compile_definitions(test-docs PRIVATE REEL_DOCS_SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/scratch")
