# A program of its own, which does not run the command, so that ThreadSanitizer's build needs less.
reel_test(guest reel::experiment ZLIB::ZLIB)
target_compile_definitions(test-guest PRIVATE REEL_COMMAND="$<TARGET_FILE:reel-cli>")
