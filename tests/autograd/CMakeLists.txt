reel_test_on_each_device(autograd reel::autograd reel::selftest reel_autograd_internal)
target_include_directories(reel_autograd_tests SYSTEM PRIVATE ${REEL_DLPACK_INCLUDE_DIR})
