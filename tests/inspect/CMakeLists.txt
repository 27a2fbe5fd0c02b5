find_package(nlohmann_json REQUIRED)

reel_test_on_each_device(inspect reel::inspect reel::amp reel::selftest reel_inspect_internal
                         nlohmann_json::nlohmann_json)
