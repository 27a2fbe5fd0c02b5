# Usage: cmake -DNAME=1_views -DLESSON=lesson-1 -DREEL=reel -DGRAPH=scratch.dot -P page.cmake
# Holds a lesson's page to what really happens.
#
# - Its ```text blocks, with a blank line between each two, are all that the lesson prints.
# - Its ```cpp blocks are excerpts of the lesson, except the solution in <details>, which attempts.cmake takes.
# - A ```console block is `reel explain` on the lesson's .reel file, and parts of the output with `...` between.
# - Its picture has the labels and arrows that `--dot` gives.
include(${CMAKE_CURRENT_LIST_DIR}/reading.cmake)

function(check_output rest)
  execute_process(COMMAND ${LESSON} OUTPUT_VARIABLE printed ERROR_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
  set(shown "")
  while(rest MATCHES "\n```text\n")
    take_block(text rest block)
    string(APPEND shown "${block}\n")
  endwhile()
  if(NOT shown STREQUAL "${printed}\n")
    message(NOTICE "The page shows:\n${shown}The lesson prints:\n${printed}")
    message(SEND_ERROR "the page does not show what the lesson prints")
  endif()
endfunction()

function(check_code page)
  file(READ ${lessons}/${NAME}.cpp program)
  take_until("<details>" page rest)
  while(rest MATCHES "\n```cpp\n")
    take_block(cpp rest block)
    require_excerpt("${block}" "${program}" ${NAME}.cpp)
  endwhile()
endfunction()

function(check_quotes rest explanation)
  while(rest MATCHES "\n```console\n")
    take_block(console rest block)
    take_until("$ build/bin/reel explain apps/lessons/${NAME}.reel\n" block nothing)
    string(APPEND block "...\n")
    while(NOT block STREQUAL "")
      take_until("...\n" block part)
      require_excerpt("${part}" "${explanation}" "the explanation")
    endwhile()
  endwhile()
endfunction()

# Both sides become sorted lists of "n1: line / line" and "n1->n2: label", so Graphviz's layout plays no part.
function(check_picture picture)
  file(STRINGS ${GRAPH} statements REGEX "^ *n[0-9]")
  set(wanted "")
  foreach(statement IN LISTS statements)
    string(REGEX MATCH "^ *(n[0-9]+( -> n[0-9]+)?)( .label=\"([^\"]*)\")?" _ "${statement}")
    string(REPLACE " " "" id "${CMAKE_MATCH_1}")
    string(REPLACE "\\n" " / " label "${CMAKE_MATCH_4}")
    string(STRIP "${label}" label)
    list(APPEND wanted "${id}: ${label}")
  endforeach()

  file(READ ${picture} rest)
  string(REPLACE "&#45;" "-" rest "${rest}")
  string(REPLACE "&gt;" ">" rest "${rest}")
  set(drawn "")
  while(rest MATCHES "<title>(n[0-9][^<]*)</title>")
    set(id "${CMAKE_MATCH_1}")
    take_until("<title>${id}</title>" rest group)
    take_until("</g>" rest group)
    string(REGEX MATCHALL ">[^<]*</text>" lines "${group}")
    list(TRANSFORM lines REPLACE "^> *(.*[^ ]) *</text>$" "\\1")
    list(JOIN lines " / " label)
    list(APPEND drawn "${id}: ${label}")
  endwhile()

  list(SORT wanted)
  list(SORT drawn)
  if(NOT wanted OR NOT drawn STREQUAL wanted)
    message(SEND_ERROR "${picture} is stale; run scripts/course-pictures.sh\nIt has ${drawn}\nand not ${wanted}")
  endif()
endfunction()

string(REPLACE "_" "-" title ${NAME})
file(READ ${course}/${title}.md page)
execute_process(COMMAND ${REEL} explain apps/lessons/${NAME}.reel --dot ${GRAPH} WORKING_DIRECTORY ${root}
                OUTPUT_VARIABLE explanation COMMAND_ERROR_IS_FATAL ANY)
check_output("${page}")
check_code("${page}")
check_quotes("${page}" "${explanation}")
check_picture(${course}/pictures/${title}.svg)
