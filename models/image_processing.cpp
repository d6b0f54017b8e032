#include "models/image_processing.hpp"

#include <cmath>
#include <filesystem>
#include <numeric>
#include <vector>

#include <glog/logging.h>

#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

// For pixels from 0 to 1.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> deviation;
};

Normalization OfImageNet() { return {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}}; }

// For (pixel * factor - mean) / deviation.
TransformationParameter RgbLevels(const Normalization& normalization, double factor = 1 / 255.0) {
  TransformationParameter levels;
  for (const double mean : normalization.mean) {
    levels.add_mean_value(static_cast<float>(mean / factor));
  }
  for (const double deviation : normalization.deviation) {
    levels.add_std_value(static_cast<float>(deviation / factor));
  }
  levels.set_rgb(true);
  return levels;
}

// One number, or a list.
std::vector<double> NumbersOf(const Config& config, const std::string& key,
                              const std::vector<double>& usual) {
  return config.Has(key) && config.values().at(key).is_number()
             ? std::vector<double>{config.Get<double>(key)}
             : config.Get(key, usual);
}

// The side from which a crop of `size` keeps the share under "crop_pct".
int SideBeforeCrop(const Config& config, int size) {
  const double share = config.Get("crop_pct", 0.875);
  if (share < 0.01 || share > 1) {
    config.Refuse("crop_pct");
  }
  return static_cast<int>(std::floor(size / share));
}

int TimmInputSide(const Config& config) {
  constexpr double kLargest = 1 << 24;
  const auto sizes = config.Get("input_size", std::vector<double>{3, 224, 224});
  if (sizes.size() != 3 || sizes[1] != sizes[2] || sizes[1] < 1 || sizes[1] > kLargest) {
    config.Refuse("input_size");
  }
  return static_cast<int>(sizes[1]);
}

void Stretch(int side, Preprocessing* preprocessing) {
  preprocessing->set_new_height(side);
  preprocessing->set_new_width(side);
}

void CropTo(int side, Preprocessing* preprocessing) {
  preprocessing->mutable_transform_param()->set_crop_h(side);
  preprocessing->mutable_transform_param()->set_crop_w(side);
}

// What transformers spells as a number, {"shortest_edge": N} or {"height": N, "width": N}.
struct Side {
  int length;
  bool is_shorter;
};

Side SideOf(const Config& processor, const std::string& key, Side usual) {
  if (!processor.Has(key) || !processor.values().at(key).is_object()) {
    return {processor.Size(key, usual.length), usual.is_shorter};
  }
  const Config sides = processor.Part(key);
  if (sides.Has("shortest_edge") && !sides.Has("longest_edge")) {
    return {sides.Size("shortest_edge", 0), true};
  }
  if (!sides.Has("height") || sides.Size("height", 0) != sides.Size("width", 0)) {
    processor.Refuse(key);
  }
  return {sides.Size("height", 0), false};
}

enum class Processor { kVit, kConvNext, kBit };

Processor ProcessorOf(const Config& processor, const std::string& model_type) {
  for (const char* key : {"image_processor_type", "feature_extractor_type"}) {
    if (!processor.Has(key)) {
      continue;
    }
    for (const auto& [prefix, kind] :
         {std::pair("ViT", Processor::kVit), std::pair("ConvNext", Processor::kConvNext),
          std::pair("Bit", Processor::kBit)}) {
      if (processor.Get<std::string>(key).rfind(prefix, 0) == 0) {
        return kind;
      }
    }
    processor.Refuse(key);
  }
  return model_type == "vit"      ? Processor::kVit
         : model_type == "resnet" ? Processor::kConvNext
                                  : Processor::kBit;
}

void SetFraming(const Config& processor, Processor kind, int image_size,
                Preprocessing* preprocessing) {
  constexpr int kLeastStretched = 384;  // ConvNeXt's processor crops only below this size.
  const Side side = SideOf(processor, "size", {image_size, kind != Processor::kVit});
  TransformationParameter& transform = *preprocessing->mutable_transform_param();
  if (!processor.Get("do_resize", true)) {
    Stretch(image_size, preprocessing);
  } else if (kind == Processor::kConvNext && side.length < kLeastStretched) {
    transform.set_resize_shorter(SideBeforeCrop(processor, side.length));
    CropTo(side.length, preprocessing);
  } else if (kind != Processor::kConvNext && side.is_shorter) {
    transform.set_resize_shorter(side.length);
    CropTo(side.length, preprocessing);
  } else {
    Stretch(side.length, preprocessing);
  }
  if (kind != Processor::kConvNext && processor.Get("do_center_crop", kind == Processor::kBit)) {
    CropTo(SideOf(processor, "crop_size", {image_size, false}).length, preprocessing);
  }
}

}  // namespace

Preprocessing TimmPreprocessing(const Config& config) {
  // Early files have these keys at the top.
  const Config given = config.Has("pretrained_cfg") ? config.Part("pretrained_cfg") : config;
  const int side = TimmInputSide(given);
  Preprocessing preprocessing;
  TransformationParameter& transform = *preprocessing.mutable_transform_param();
  transform = RgbLevels({NumbersOf(given, "mean", OfImageNet().mean),
                         NumbersOf(given, "std", OfImageNet().deviation)});
  if (given.Get<std::string>("crop_mode", "center") == "squash") {
    Stretch(SideBeforeCrop(given, side), &preprocessing);
  } else {
    given.RequireOnly("crop_mode", "center");
    transform.set_resize_shorter(SideBeforeCrop(given, side));
  }
  CropTo(side, &preprocessing);
  preprocessing.set_antialias(true);
  preprocessing.set_bicubic(given.Get<std::string>("interpolation", "bicubic") == "bicubic");
  if (!preprocessing.bicubic()) {
    given.RequireOnly("interpolation", "bilinear");
  }
  return preprocessing;
}

Preprocessing TransformersPreprocessing(const std::string& folder, const Config& config) {
  const std::string path = std::filesystem::path(folder) / "preprocessor_config.json";
  const auto type = config.Get<std::string>("model_type");
  std::error_code ignored;
  const bool exists = std::filesystem::exists(path, ignored);
  LOG_IF(WARNING, !exists) << folder << " has no preprocessor_config.json, so its images are "
                           << "prepared as is usual for a model of the type \"" << type << "\".";
  const Config processor = exists ? Config::Read(path) : Config();
  const Normalization usual = type == "vit" ? Normalization{{0.5}, {0.5}} : OfImageNet();
  const Normalization normalization =
      processor.Get("do_normalize", true)
          ? Normalization{NumbersOf(processor, "image_mean", usual.mean),
                          NumbersOf(processor, "image_std", usual.deviation)}
          : Normalization{{0}, {1}};
  const double factor =
      processor.Get("do_rescale", true) ? processor.Get("rescale_factor", 1 / 255.0) : 1;
  if (factor <= 0) {
    processor.Refuse("rescale_factor");
  }
  Preprocessing preprocessing;
  *preprocessing.mutable_transform_param() = RgbLevels(normalization, factor);
  const int image_size = type == "vit" ? config.Size("image_size", 224) : 224;
  const Processor kind = ProcessorOf(processor, type);
  SetFraming(processor, kind, image_size, &preprocessing);
  constexpr int kPilBilinear = 2;
  constexpr int kPilBicubic = 3;
  const auto filter =
      processor.Get<double>("resample", kind == Processor::kVit ? kPilBilinear : kPilBicubic);
  if (filter != kPilBilinear && filter != kPilBicubic) {
    processor.Refuse("resample");
  }
  preprocessing.set_antialias(true);
  preprocessing.set_bicubic(filter == kPilBicubic);
  return preprocessing;
}

int PreparedHeight(const Preprocessing& preprocessing) {
  const uint32_t crop = preprocessing.transform_param().crop_h();
  return static_cast<int>(crop > 0 ? crop : preprocessing.new_height());
}

TransformationParameter ImageNetNormalization() { return RgbLevels(OfImageNet()); }

TransformationParameter LevelsOf(const Preprocessing& preprocessing) {
  const TransformationParameter& transform = preprocessing.transform_param();
  TransformationParameter levels;
  *levels.mutable_mean_value() = transform.mean_value();
  *levels.mutable_std_value() = transform.std_value();
  if (transform.has_scale()) {
    levels.set_scale(transform.scale());
  }
  if (transform.rgb()) {
    levels.set_rgb(true);
  }
  if (preprocessing.has_mean()) {
    const Tensor mean = DataOf(preprocessing.mean());
    const int axis = std::max(mean.rank() - 3, 0);
    for (int64_t channel = 0; channel < mean.size(axis); ++channel) {
      const std::vector<double> pixels = mean.Slice(axis, channel, 1).ToVector<double>();
      levels.add_mean_value(
          static_cast<float>(std::accumulate(pixels.begin(), pixels.end(), 0.0) / pixels.size()));
    }
  }
  return levels;
}

}  // namespace caffe
