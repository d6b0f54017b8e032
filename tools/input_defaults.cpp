#include "tools/input_defaults.hpp"

#include <string>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/graph/describe.hpp"
#include "io/file.hpp"
#include "layers/data/pipeline/transformation.hpp"

namespace caffe {
namespace {

void SetFlagDefault(const char* flag, const std::string& value) {
  if (!value.empty()) {
    gflags::SetCommandLineOptionWithMode(flag, value.c_str(), gflags::SET_FLAGS_DEFAULT);
  }
}

void TakeDefaultsOf(const TransformationParameter& param, const std::string& definition) {
  const Transformation checked(param, TEST, ElementType::kFloat32, definition);
  SetFlagDefault("mean", param.has_mean_file()
                             ? FindFile(param.mean_file(), definition)
                             : fmt::to_string(fmt::join(param.mean_value(), ",")));
  SetFlagDefault("std", fmt::to_string(fmt::join(param.std_value(), ",")));
  SetFlagDefault("scale", fmt::to_string(param.scale()));
  SetFlagDefault("channel_order", param.rgb() ? "RGB" : "BGR");
  if (param.resize_shorter() > 0) {
    SetFlagDefault("resize", fmt::to_string(param.resize_shorter()));
    SetFlagDefault("antialias", "true");
  }
  if (param.resize_shorter() > 0 || param.crop_size() > 0) {
    SetFlagDefault("crop", "true");
  }
}

const LayerParameter& InputWithDefaults(const NetParameter& net) {
  for (const LayerParameter& layer : net.layer()) {
    if (layer.type() == "Input" && layer.has_transform_param()) {
      return layer;
    }
  }
  return LayerParameter::default_instance();
}

}  // namespace

void TakePictureDefaults(const NetParameter& net) {
  if (const LayerParameter& input = InputWithDefaults(net); input.has_transform_param()) {
    InLayer(input,
            [&] { TakeDefaultsOf(input.transform_param(), input.source_location().file()); });
  }
}

void WarnOfOtherPreparation(const NetParameter& whole, const NetParameter& filtered,
                            const std::string& blob) {
  const LayerParameter* differing = nullptr;
  const char* option = nullptr;
  for (const LayerParameter& layer : whole.layer()) {
    if ((layer.type() == "Data" || layer.type() == "ImageData") && layer.top_size() > 0 &&
        layer.top(0) == blob) {
      differing = &layer;
      option = nullptr;
      if (option == nullptr) {
        return;
      }
    }
  }
  LOG_IF(WARNING, differing != nullptr)
      << Describe(*differing) << ": its " << option << " is not that of the Input layer, so the "
      << "net sees other values than it has learnt from. Give both the same transform_param.";
}

}  // namespace caffe
