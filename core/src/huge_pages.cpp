#include "reel/core/huge_pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace reel {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page, huge_page, memory, bytes)) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace reel
