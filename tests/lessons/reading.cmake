# What the scripts here share. Every use of a text is quoted, since CMake would take its semicolons for a list.
cmake_minimum_required(VERSION 3.25)

cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
cmake_path(APPEND root docs course OUTPUT_VARIABLE course)
cmake_path(APPEND root apps lessons OUTPUT_VARIABLE lessons)

# Moves what comes before the first `marker` in the variable `from` to `before`, and drops the marker.
function(take_until marker from before)
  string(FIND "${${from}}" "${marker}" start)
  if(start EQUAL -1)
    message(FATAL_ERROR "expected '${marker}' in:\n${${from}}")
  endif()
  string(LENGTH "${marker}" length)
  math(EXPR end "${start} + ${length}")
  string(SUBSTRING "${${from}}" 0 ${start} head)
  string(SUBSTRING "${${from}}" ${end} -1 tail)
  set(${before} "${head}" PARENT_SCOPE)
  set(${from} "${tail}" PARENT_SCOPE)
endfunction()

# Drops the text up to the end of the next fenced block in that language, whose lines go to `block`.
macro(take_block language from block)
  take_until("\n```${language}\n" ${from} ${block})
  take_until("```" ${from} ${block})
endmacro()

# Fails unless `source` has the lines of `excerpt`, however they are indented.
function(require_excerpt excerpt source where)
  string(REGEX REPLACE "\n +" "\n" wanted "\n${excerpt}")
  string(REGEX REPLACE "\n +" "\n" source "\n${source}")
  string(FIND "${source}" "${wanted}" found)
  if(found EQUAL -1)
    message(SEND_ERROR "${where} does not have:\n${excerpt}")
  endif()
endfunction()
