set(course ${PROJECT_SOURCE_DIR}/docs/course)
file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/lessons/[0-9]_*.cpp)
file(GLOB pages CONFIGURE_DEPENDS ${course}/*.md)

foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  string(REGEX MATCH "^[0-9]" number ${name})
  add_test(NAME lesson-${number}
           COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DLESSON=$<TARGET_FILE:lesson-${number}>
                   -DREEL=$<TARGET_FILE:reel-cli> -DGRAPH=${CMAKE_CURRENT_BINARY_DIR}/${name}.dot
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/page.cmake)
endforeach()
add_test(NAME lesson-citations COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/citations.cmake)

# All the answers go into one file, so that reel's headers are compiled once.
set(attempts ${CMAKE_CURRENT_BINARY_DIR}/attempts.cpp)
add_custom_command(
  OUTPUT ${attempts}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${attempts} -P ${CMAKE_CURRENT_SOURCE_DIR}/attempts.cmake
  DEPENDS ${programs} ${pages} wrong_answers.md attempts.cmake reading.cmake
  COMMENT "Putting answers into the lessons"
  VERBATIM)
# A wrong answer often leaves something out.
set_source_files_properties(${attempts} PROPERTIES COMPILE_OPTIONS "-Wno-unused-parameter")

reel_test(lessons reel::reel)
target_sources(test-lessons PRIVATE ${attempts})
target_include_directories(test-lessons PRIVATE ${PROJECT_SOURCE_DIR}/apps/lessons)
