if(NOT TARGET reel-cli)
  return()
endif()
find_package(ZLIB REQUIRED)

reel_test(apps reel::experiment ZLIB::ZLIB)
add_dependencies(test-apps reel-cli)
target_compile_definitions(test-apps PRIVATE REEL_COMMAND="$<TARGET_FILE:reel-cli>")

add_subdirectory(guest)
