// How a model's own library prepares its images.
#pragma once

#include <string>

#include "models/config.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Each of these ends in a square: the crop, or else the resize.

// From timm's `pretrained_cfg`.
Preprocessing TimmPreprocessing(const Config& config);
// From the preprocessor_config.json in `folder`, with the defaults that transformers has for the
// type of model in `config`.
Preprocessing TransformersPreprocessing(const std::string& folder, const Config& config);

// That of the crop, or else of the resize; 0 if it has neither.
int PreparedHeight(const Preprocessing& preprocessing);

// RGB, with the mean and the deviation of ImageNet.
TransformationParameter ImageNetLevels();
// Only the mean, the deviation, the scale and the order of the colours. A mean image becomes the
// mean of each channel.
TransformationParameter LevelsOf(const Preprocessing& preprocessing);

}  // namespace caffe
