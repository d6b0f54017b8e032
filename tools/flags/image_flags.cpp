#include "tools/flags/image_flags.hpp"

#include <filesystem>

#include <gflags/gflags.h>
#include <strings.h>

#include "base/check.hpp"
#include "io/arrays/npy.hpp"
#include "io/file_kind.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "tools/command_line.hpp"

DEFINE_string(mean, "",
              "Subtracted from images: a value, one for each channel, or a .binaryproto or .npy");
DEFINE_string(std, "", "Divides an image's pixels after --mean: a value, or one for each channel");
DEFINE_double(scale, 1, "Multiplies an image's pixels, 0 to 255, after --mean");
DEFINE_string(channel_order, "", "The net's order of colors, and --mean's: BGR or RGB");
DEFINE_string(resize, "", "HEIGHTxWIDTH, the length of the shorter side, or none");
DEFINE_bool(crop, false, "Cut the input's size from the middle of an image, rather than stretch");
DEFINE_bool(antialias, false, "Resize images as PIL and torchvision do, rather than as OpenCV");

namespace caffe {
namespace {

constexpr const char* kImageFlags[] = {"mean",   "std",  "scale",    "channel_order",
                                       "resize", "crop", "antialias"};

void ApplyMeanFlag(Preprocessing* preprocessing) {
  TransformationParameter& transform = *preprocessing->mutable_transform_param();
  const std::vector<double> means = ParseNumbers(FLAGS_mean);
  preprocessing->clear_mean();
  transform.clear_mean_file();
  transform.mutable_mean_value()->Assign(means.begin(), means.end());
  if (!means.empty() || FLAGS_mean.empty()) {
    return;
  }
  std::error_code ignored;
  DOPPIO_REQUIRE(
      std::filesystem::exists(FLAGS_mean, ignored),
      "--mean takes numbers or a file, but \"{}\" is no number, and there is no such file.",
      FLAGS_mean);
  if (KindOfFile(FLAGS_mean) == FileKind::kNpy) {
    ToBlobProto(ReadNpy(FLAGS_mean).To(ElementType::kFloat32), Tensor(),
                preprocessing->mutable_mean());
  } else {
    ReadBinaryProto(FLAGS_mean, preprocessing->mutable_mean());
  }
}

// --std and --scale spell one factor. Where the model has only one of the two, either flag replaces
// it, so that restating the model's factor in the other form does not apply it twice.
void ApplyFactorFlags(TransformationParameter* transform) {
  const bool has_both = transform->has_scale() && !transform->std_value().empty();
  if (!has_both && (FlagIsGiven("std") || FlagIsGiven("scale"))) {
    transform->clear_scale();
    transform->clear_std_value();
  }
  if (FlagIsGiven("std")) {
    const std::vector<double> deviations = ParseNumbers(FLAGS_std);
    DOPPIO_REQUIRE(!deviations.empty(), "--std takes numbers, not \"{}\".", FLAGS_std);
    transform->mutable_std_value()->Assign(deviations.begin(), deviations.end());
  }
  if (FlagIsGiven("scale")) {
    transform->set_scale(FLAGS_scale);
  }
}

bool IsRgb(const std::string& order) {
  const bool rgb = strcasecmp(order.c_str(), "RGB") == 0;
  DOPPIO_REQUIRE(rgb || strcasecmp(order.c_str(), "BGR") == 0,
                 "--channel_order takes BGR or RGB, not \"{}\".", order);
  return rgb;
}

// The model's resize was for its own choice of cropping or not, and goes with that.
void ApplyCropFlag(const Shape& declared, Preprocessing* preprocessing) {
  TransformationParameter& transform = *preprocessing->mutable_transform_param();
  if (FLAGS_crop == (transform.crop_h() > 0)) {
    return;
  }
  DOPPIO_REQUIRE(!FLAGS_crop || declared.rank() > 0,
                 "--crop cuts out the input's size, but \"{}\" declares none. Give it a shape.",
                 preprocessing->blob());
  transform.set_crop_h(FLAGS_crop ? declared[2] : 0);
  transform.set_crop_w(FLAGS_crop ? declared[3] : 0);
  transform.clear_resize_param();
  preprocessing->clear_new_height();
  preprocessing->clear_new_width();
}

void ApplyResizeFlag(Preprocessing* preprocessing) {
  const std::vector<int64_t> sides = ParseSizes(FLAGS_resize);
  DOPPIO_REQUIRE(
      FLAGS_resize == "none" || sides.size() == 1 || sides.size() == 2,
      "--resize takes HEIGHTxWIDTH, the length of the shorter side, or none; not \"{}\".",
      FLAGS_resize);
  TransformationParameter& transform = *preprocessing->mutable_transform_param();
  if (!preprocessing->has_antialias()) {
    preprocessing->set_antialias(transform.resize_shorter() > 0);
  }
  preprocessing->set_new_height(sides.size() == 2 ? sides[0] : 0);
  preprocessing->set_new_width(sides.size() == 2 ? sides[1] : 0);
  transform.set_resize_shorter(sides.size() == 1 ? sides[0] : 0);
  transform.clear_resize_param();
}

}  // namespace

std::vector<std::string> WithImageFlags(std::vector<std::string> before,
                                        const std::vector<std::string>& after) {
  before.insert(before.end(), std::begin(kImageFlags), std::end(kImageFlags));
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

std::string GivenImageFlag() {
  for (const char* flag : kImageFlags) {
    if (FlagIsGiven(flag)) {
      return flag;
    }
  }
  return "";
}

void ApplyImageFlags(const Shape& declared, Preprocessing* preprocessing) {
  if (FlagIsGiven("mean")) {
    ApplyMeanFlag(preprocessing);
  }
  ApplyFactorFlags(preprocessing->mutable_transform_param());
  if (FlagIsGiven("channel_order")) {
    preprocessing->mutable_transform_param()->set_rgb(IsRgb(FLAGS_channel_order));
  }
  if (FlagIsGiven("crop")) {
    ApplyCropFlag(declared, preprocessing);
  }
  if (!FLAGS_resize.empty()) {
    ApplyResizeFlag(preprocessing);
  }
  if (FlagIsGiven("antialias")) {
    preprocessing->set_antialias(FLAGS_antialias);
  }
}

}  // namespace caffe
