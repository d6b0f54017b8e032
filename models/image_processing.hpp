// The image preprocessing of a model's original library.
#pragma once

#include <string>

#include "models/config.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The last step of each gives a square image: the crop, or else the resize.

// From timm's `pretrained_cfg`.
Preprocessing TimmPreprocessing(const Config& config);
// From the preprocessor_config.json in `folder`, with the defaults that transformers has for the
// type of model in `config`.
Preprocessing TransformersPreprocessing(const std::string& folder, const Config& config);

// The height of the crop, or else of the resize; 0 if there is neither.
int PreparedHeight(const Preprocessing& preprocessing);

// RGB, with the mean and the standard deviation of ImageNet.
TransformationParameter ImageNetNormalization();
// Only the normalisation: mean, standard deviation, scale and channel order. A mean image becomes
// the mean of each channel.
TransformationParameter LevelsOf(const Preprocessing& preprocessing);

}  // namespace caffe
