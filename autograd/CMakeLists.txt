# DLPack is one header, and not every packaging of it has a CMake package.
find_path(REEL_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

reel_layer(autograd USES kernels)
target_include_directories(reel_autograd SYSTEM PRIVATE ${REEL_DLPACK_INCLUDE_DIR})
