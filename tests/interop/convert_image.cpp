// Usage: convert-image IMAGE OUT.npy [HEIGHT WIDTH]
// Decodes an image as RGBA, and perhaps resizes it.

#include <iostream>

#include "reel/core/error.hpp"
#include "reel/data/files.hpp"
#include "reel/data/image.hpp"
#include "reel/data/transforms.hpp"

int main(int argc, char** argv) try {
  using namespace reel;
  if (argc != 3 && argc != 5) throw Error("usage: convert-image IMAGE OUT.npy [HEIGHT WIDTH]");
  const Tensor image = data::read_image(argv[1], {.mode = data::ImageMode::rgba});
  data::save_npy(argc == 5 ? data::resize(image, std::stoi(argv[3]), std::stoi(argv[4])) : image, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
