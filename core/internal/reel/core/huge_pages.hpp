#pragma once

#include <cstddef>

namespace reel {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Asks for huge pages under memory that is not yet touched. Filling it then takes a fraction of the page
/// faults, and reading it fewer TLB misses. It is only a hint.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace reel
