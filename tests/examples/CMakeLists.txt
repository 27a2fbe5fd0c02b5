# Each example is linked once more, into this folder, to run under the mistake checker.
set(checked ${CMAKE_CURRENT_BINARY_DIR}/checked)
add_library(reel_under_checker OBJECT under_checker.cpp)
reel_compile_options(reel_under_checker UNOPTIMIZED)
target_link_libraries(reel_under_checker PRIVATE reel::inspect)
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/examples/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(checked-${name} $<TARGET_OBJECTS:example-${name}>)
  reel_compile_options(checked-${name} UNOPTIMIZED)
  target_link_libraries(checked-${name} PRIVATE reel_under_checker reel::reel)
  set_target_properties(checked-${name} PROPERTIES OUTPUT_NAME example-${name} LINKER_LANGUAGE CXX
                        RUNTIME_OUTPUT_DIRECTORY ${checked})
endforeach()

# NAME.cmake runs the program example-NAME and checks what comes of it.
file(GLOB checks CONFIGURE_DEPENDS *.cmake)
list(FILTER checks EXCLUDE REGEX "/checking.cmake$")
foreach(check IN LISTS checks)
  cmake_path(GET check STEM name)
  add_test(NAME example-${name}
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example-${name}>
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name} -P ${check})
  add_test(NAME example-${name}-checked
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:checked-${name}>
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name}-checked -P ${check})
endforeach()
add_subdirectory(pretrained)
