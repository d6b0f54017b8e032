#include <filesystem>
#include <string>
#include <vector>

#include "base/check.hpp"
#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "io/text/lists.hpp"
#include "tools/command.hpp"
#include "tools/flags/output_format.hpp"

namespace caffe {
namespace {

void GetImageSize(const Operands& operands) {
  const ListOrigin origin = {operands[1], operands[0], ""};
  const std::vector<ListedPair> pairs = ReadPairList(origin.list);
  OutputFormat(operands[2], {".txt"});
  RequireWritable(operands[2]);
  std::string lines;
  for (const ListedPair& pair : pairs) {
    const std::string place = fmt::format("{}:{}", origin.list, pair.line);
    const std::string path = At(place, [&] { return FindListedFile(pair.image, origin); });
    const Image image = At(place, [&] { return ReadImage(path, ColorMode::kGray); });
    const std::string name = std::filesystem::path(path).stem();
    const char* const quote = name.find(' ') == std::string::npos ? "" : "\"";
    lines += fmt::format("{0}{1}{0} {2} {3}\n", quote, name, image.height, image.width);
  }
  WriteFileAtomically(operands[2], lines);
}

const CommandRegistration kGetImageSizeCommand({
    "get_image_size",
    "Write the name_size_file for a list of images and their annotations",
    "ROOT_FOLDER LIST OUTPUT",
    {},
    "VOCdevkit/ test.txt test_name_size.txt",
    GetImageSize,
    "tools",
});

}  // namespace
}  // namespace caffe
