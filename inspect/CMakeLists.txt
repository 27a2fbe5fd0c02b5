find_package(nlohmann_json REQUIRED)

reel_layer(inspect USES autograd)
target_link_libraries(reel_inspect PRIVATE nlohmann_json::nlohmann_json)

file(GLOB page_files CONFIGURE_DEPENDS src/explain/page/*)
reel_embed(reel_inspect ${page_files})
