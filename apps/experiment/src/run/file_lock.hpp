#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <system_error>

namespace reel::experiment {

enum class Creation : std::uint8_t { none, if_missing, must_be_new };

/// Locks a file until the result's last copy goes, or the process ends in any way. Throws Error if another
/// holds the lock, and sets `error` if the file cannot be opened.
std::shared_ptr<const void> lock_file(const std::filesystem::path& file, Creation creation,
                                      std::error_code& error);

}  // namespace reel::experiment
