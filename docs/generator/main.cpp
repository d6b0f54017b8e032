#include <iostream>

#include "base/check.hpp"
#include "docs/generator/reference.hpp"
#include "io/atomic_file.hpp"

int main(int argc, char** argv) try {
  DOPPIO_REQUIRE(argc == 2, "usage: write_reference OUTPUT.md");
  caffe::WriteFileAtomically(argv[1], caffe::docs::ReferencePage());
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
