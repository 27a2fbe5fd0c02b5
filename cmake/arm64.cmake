# A toolchain for Linux on arm64, whose programs run under qemu. REEL_ARM64_ROOT holds its libraries;
# scripts/arm64-libraries.sh fetches them.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES REEL_ARM64_ROOT)

set(libraries ${REEL_ARM64_ROOT}/usr/lib/aarch64-linux-gnu:${REEL_ARM64_ROOT}/lib/aarch64-linux-gnu)
set(CMAKE_SYSROOT ${REEL_ARM64_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${libraries})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${REEL_ARM64_ROOT} -E LD_LIBRARY_PATH=${libraries})
