# reel_embed(TARGET file...) lets the target's sources include "NAME.inc", which is the file NAME as a string
# literal.
function(reel_embed target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME name)
    file(READ ${path} contents)
    file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT "R\"embedded(@contents@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
