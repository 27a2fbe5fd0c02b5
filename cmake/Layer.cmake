# reel_layer(NAME [USES layer...]) makes the library reel::NAME from the calling folder:
#
#   include/   public headers
#   internal/  headers for the layers above, which users do not see (target reel_NAME_internal)
#   src/       everything else
#
# A layer sees only the headers of the layers that it uses, so an upward include does not compile.
function(reel_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  set(root ${CMAKE_CURRENT_SOURCE_DIR})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)

  add_library(reel_${name} ${sources})
  add_library(reel::${name} ALIAS reel_${name})
  reel_compile_options(reel_${name})
  # Sources stay compatible from release to release, and binaries need not.
  set_target_properties(reel_${name} PROPERTIES SOVERSION ${PROJECT_VERSION})
  target_include_directories(reel_${name} PUBLIC $<BUILD_INTERFACE:${root}/include> PRIVATE ${root}/src)

  add_library(reel_${name}_internal INTERFACE)
  target_include_directories(reel_${name}_internal INTERFACE ${root}/internal)
  target_link_libraries(reel_${name} PRIVATE $<BUILD_INTERFACE:reel_${name}_internal>)

  foreach(lower IN LISTS arg_USES)
    target_link_libraries(reel_${name} PUBLIC reel::${lower})
    target_link_libraries(reel_${name}_internal INTERFACE reel_${lower}_internal)
  endforeach()
endfunction()
