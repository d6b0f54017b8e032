#include "tools/flags/output_format.hpp"

#include <algorithm>
#include <set>

#include "base/check.hpp"
#include "io/file_kind.hpp"
#include "io/text/image_folder.hpp"

namespace caffe {

std::string OutputFormat(const std::string& path, const std::vector<std::string>& formats) {
  static const std::set<std::string> kKnown = {
      ".binaryproto", ".caffemodel", ".csv",  ".dot",         ".gguf",        ".gz",  ".h5",
      ".hdf5",        ".htm",        ".html", ".json",        ".jsonl",       ".mat", ".md",
      ".npy",         ".npz",        ".onnx", ".pb",          ".pbtxt",       ".pdf", ".pkl",
      ".prototxt",    ".pt",         ".pth",  ".safetensors", ".solverstate", ".svg", ".tflite",
      ".tsv",         ".txt",        ".xlsx", ".xml",         ".yaml",        ".yml", ".zip"};
  std::string extension = ExtensionOf(path);
  if (std::count(formats.begin(), formats.end(), extension) > 0) {
    return extension;
  }
  DOPPIO_REQUIRE(kKnown.count(extension) == 0 && !IsNamedLikeAnImage(path),
                 "{}: this command cannot write a {} file. End the name in {}.", path, extension,
                 fmt::join(formats, " or "));
  return formats[0];
}

}  // namespace caffe
