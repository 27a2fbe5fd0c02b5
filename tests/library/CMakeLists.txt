reel_test(library reel::reel)

# scripts/test-package.sh builds these against the packages. Here they are known to clang-tidy.
if(TARGET reel::experiment)
  find_package(nlohmann_json REQUIRED)
  file(GLOB hosts CONFIGURE_DEPENDS ../package/*.cpp)
  add_library(reel_package_hosts OBJECT EXCLUDE_FROM_ALL ${hosts})
  reel_compile_options(reel_package_hosts UNOPTIMIZED)
  target_link_libraries(reel_package_hosts PRIVATE reel::reel reel::experiment nlohmann_json::nlohmann_json)
endif()
