find_package(nlohmann_json REQUIRED)

add_subdirectory(syntax)

reel_layer(eval USES nn optim amp inspect eval_syntax)
target_link_libraries(reel_eval PRIVATE nlohmann_json::nlohmann_json)
# The ops do the work, so the bindings need only be small. Not -O0: the linker might keep their slow
# copies of inline functions for the whole program.
target_compile_options(reel_eval PRIVATE $<IF:$<BOOL:${REEL_SANITIZE}>,-O0,-Os>)
