find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(TBB REQUIRED)
find_path(REEL_UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(REEL_UTF8PROC_LIBRARY utf8proc REQUIRED)

reel_layer(experiment USES nn optim data amp inspect distributed)
target_link_libraries(reel_experiment PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog_header_only
                      TBB::tbb ${REEL_UTF8PROC_LIBRARY})
target_include_directories(reel_experiment SYSTEM PRIVATE ${REEL_UTF8PROC_INCLUDE_DIR})
target_compile_definitions(reel_experiment PRIVATE REEL_VERSION="${PROJECT_VERSION}")
