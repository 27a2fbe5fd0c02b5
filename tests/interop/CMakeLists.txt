add_executable(convert-tensors EXCLUDE_FROM_ALL convert_tensors.cpp)
reel_compile_options(convert-tensors UNOPTIMIZED)
target_link_libraries(convert-tensors PRIVATE reel::data)

add_executable(run-module EXCLUDE_FROM_ALL run_module/main.cpp run_module/modules.cpp)
reel_compile_options(run-module UNOPTIMIZED)
target_link_libraries(run-module PRIVATE reel::data reel::nn)

add_executable(run-optimizer EXCLUDE_FROM_ALL run_optimizer.cpp)
reel_compile_options(run-optimizer UNOPTIMIZED)
target_link_libraries(run-optimizer PRIVATE reel::optim reel::data)

add_executable(run-scaler EXCLUDE_FROM_ALL run_scaler.cpp)
reel_compile_options(run-scaler UNOPTIMIZED)
target_link_libraries(run-scaler PRIVATE reel::amp reel::data)

add_executable(convert-image EXCLUDE_FROM_ALL convert_image.cpp)
reel_compile_options(convert-image UNOPTIMIZED)
target_link_libraries(convert-image PRIVATE reel::data)

add_executable(run-quantize EXCLUDE_FROM_ALL run_quantize.cpp)
reel_compile_options(run-quantize UNOPTIMIZED)
target_link_libraries(run-quantize PRIVATE reel::data)
add_executable(dlpack-python EXCLUDE_FROM_ALL dlpack_python.cpp)
reel_compile_options(dlpack-python UNOPTIMIZED)
target_link_libraries(dlpack-python PRIVATE reel::autograd ${CMAKE_DL_LIBS})
target_link_options(dlpack-python PRIVATE LINKER:--export-dynamic-symbol=reel_*)
