#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reel/autograd/state_dict.hpp"

// Tensors, to and from files and bytes in memory. A damaged file throws Error, and never causes an allocation
// out of proportion to its size. docs/files.md lists the element types and the limits.

namespace reel::data {

/// A way to store named tensors.
enum class Format : std::uint8_t { safetensors, npz };

/// Text that is stored beside the tensors, in UTF-8.
using Metadata = std::map<std::string, std::string>;

/// The options of save.
struct SaveOptions {
  /// When left out, a file's extension decides, and bytes are safetensors.
  std::optional<Format> format = {};
  /// For safetensors only.
  Metadata metadata = {};
  /// For npz only: deflates the tensors, as `numpy.savez_compressed` does.
  bool compress = false;
};

/// The options of load.
struct LoadOptions {
  /// Where the tensors are put.
  Device device = {};
  /// The most that an npz file may unpack to. When left out, 1 GiB plus 16 times the file's size.
  std::optional<std::int64_t> max_unpacked_bytes = {};
};

/// Writes tensors of any strides and device; equal values give equal bytes. The file is replaced atomically:
/// a save that fails or is killed leaves the old one whole.
void save(const StateDict& tensors, const std::filesystem::path& path, const SaveOptions& options = {});
/// The bytes that `save` would write.
std::vector<std::byte> save_bytes(const StateDict& tensors, const SaveOptions& options = {});

/// The tensors of a safetensors or npz file, contiguous and in the order in which it lists them. The file's
/// name does not matter.
StateDict load(const std::filesystem::path& path, const LoadOptions& options = {});
/// `load` for a file's bytes, which are copied.
StateDict load_bytes(std::span<const std::byte> bytes, const LoadOptions& options = {});

/// A file's metadata, without reading its tensors. An npz file has none.
Metadata load_metadata(const std::filesystem::path& path);
/// `load_metadata` for a file's bytes.
Metadata load_metadata_bytes(std::span<const std::byte> bytes);

/// `save` for one tensor, as NumPy's .npy.
void save_npy(const Tensor& tensor, const std::filesystem::path& path);
/// The bytes that `save_npy` would write.
std::vector<std::byte> save_npy_bytes(const Tensor& tensor);

/// The one tensor of a .npy file, contiguous.
Tensor load_npy(const std::filesystem::path& path, const LoadOptions& options = {});
/// `load_npy` for a file's bytes, which are copied.
Tensor load_npy_bytes(std::span<const std::byte> bytes, const LoadOptions& options = {});

}  // namespace reel::data
