find_package(CLI11 REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(eval)
add_subdirectory(examples)
add_subdirectory(experiment)
add_subdirectory(lessons)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(reel_cli OBJECT ${sources})
reel_compile_options(reel_cli UNOPTIMIZED)
target_link_libraries(reel_cli PRIVATE reel::eval reel::experiment reel::selftest reel_data_internal
                      reel_distributed_internal CLI11::CLI11 TBB::tbb)

set(build "$<CONFIG>, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(APPEND build ", ${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}")
if(REEL_SANITIZE)
  string(APPEND build ", with sanitizers")
endif()
target_compile_definitions(reel_cli PRIVATE REEL_VERSION="${PROJECT_VERSION}" REEL_BUILD="${build}")

add_executable(reel-cli)
set_target_properties(reel-cli PROPERTIES OUTPUT_NAME reel)
target_link_libraries(reel-cli PRIVATE reel_cli reel::cuda)
