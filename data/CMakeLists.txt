find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Libzip.cmake)

reel_layer(data USES autograd)
target_link_libraries(reel_data PRIVATE nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB ${REEL_ZIP_LIBRARY}
                      JPEG::JPEG PNG::PNG)
target_include_directories(reel_data SYSTEM PRIVATE ${REEL_ZIP_INCLUDE_DIR})
