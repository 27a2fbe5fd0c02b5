# These examples read published weights, so a program stands in for those with files of the same layout.
reel_test(pretrained reel::reel)
add_dependencies(test-pretrained example-pretrained_gpt2 example-pretrained_resnet example-fine_tune_resnet)
target_compile_definitions(test-pretrained PRIVATE PROGRAMS="$<TARGET_FILE_DIR:example-pretrained_gpt2>"
                           SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/scratch")

# The same, for the examples that run under the mistake checker.
reel_test(pretrained-checked reel::reel)
add_dependencies(test-pretrained-checked checked-pretrained_gpt2 checked-pretrained_resnet
                 checked-fine_tune_resnet)
target_compile_definitions(test-pretrained-checked PRIVATE PROGRAMS="${checked}"
                           SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/scratch-checked")
