# Usage: cmake -DOUTPUT=attempts.cpp -P attempts.cmake
# Copies each lesson into a namespace for each answer to its exercise: the one that it ships with, the solution
# on its page, and those of wrong_answers.md. `lessons::attempts()` lists them all.
include(${CMAKE_CURRENT_LIST_DIR}/reading.cmake)

set(includes "")
set(copies "")
set(table "")
set(count 0)

# Adds the lesson `name`, whose text is `before` and `after` its answer.
function(add_attempt kind answer hint)
  math(EXPR count "${count} + 1")
  set(count ${count} PARENT_SCOPE)
  set(copies "${copies}namespace attempt_${count} {\n${before}${answer}${after}}\n\n" PARENT_SCOPE)
  set(table "${table}      {\"${name}\", Answer::${kind}, attempt_${count}::run, R\"(${hint})\"},\n" PARENT_SCOPE)
endfunction()

file(GLOB programs ${lessons}/[0-9]_*.cpp)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  file(READ ${program} after)
  string(REGEX MATCHALL "#include [^\n]+" own_includes "${after}")
  list(APPEND includes ${own_includes})
  string(REGEX REPLACE "#include [^\n]+" "" after "${after}")
  string(REPLACE "int main()" "void run()" after "${after}")
  take_until("// Your answer begins here.\n" after before)
  take_until("// Your answer ends here.\n" after answer)
  add_attempt(shipped "${answer}" "")

  string(REPLACE "_" "-" title ${name})
  file(READ ${course}/${title}.md page)
  take_until("<details>" page prose)
  take_block(cpp page answer)
  add_attempt(solution "${answer}" "")

  file(READ ${CMAKE_CURRENT_LIST_DIR}/wrong_answers.md rest)
  string(APPEND rest "\n## ")
  take_until("\n## ${name}\n" rest prose)
  take_until("\n## " rest section)
  while(section MATCHES "\nHint: ([^\n]+)\n")
    set(hint "${CMAKE_MATCH_1}")
    take_block(cpp section answer)
    add_attempt(wrong "${answer}" "${hint}")
  endwhile()
endforeach()

list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
file(WRITE "${OUTPUT}"
     "// Made by tests/lessons/attempts.cmake.\n#include \"lessons/attempts.hpp\"\n${includes}\n\n${copies}"
     "std::vector<lessons::Attempt> lessons::attempts() {\n  return {\n${table}  };\n}\n")
