find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

reel_test(data reel::data JPEG::JPEG reel_data_internal ZLIB::ZLIB)
