#include "tools/command.hpp"
#include "tools/image_conversion.hpp"

namespace caffe {
namespace {

void ConvertImageset(const Operands& operands) {
  const ListOrigin origin = {operands[1], operands[0], ""};
  ConvertImages(ReadImageList(origin.list), origin, operands[2],
                [](const ListedImage& image, const Shape& size, Datum* datum) {
                  return datum->SerializeAsString();
                });
}

const CommandRegistration kConvertImagesetCommand({
    "convert_imageset",
    "Make a database from a list of images and their labels",
    "ROOT_FOLDER LIST DATABASE",
    {"resize_height", "resize_width", "shuffle", "gray", "encoded", "encode_type", "check_size",
     "backend"},
    "--resize_height=256 --resize_width=256 --shuffle photos/ train.txt train_lmdb",
    ConvertImageset,
    "tools",
});

}  // namespace
}  // namespace caffe
