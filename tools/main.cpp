#include <cstdlib>
#include <exception>

#include "tools/program.hpp"

int main(int argc, char** argv) {
  try {
    caffe::RunProgram({argv, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    return caffe::ReportFailure(error);
  }
}
