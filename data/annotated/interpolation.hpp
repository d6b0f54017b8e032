#pragma once

#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// As cv::resize with the mode of the same name, to within rounding.
Image Interpolated(const Image& image, int height, int width, ResizeParameter::Interp_mode mode);

}  // namespace caffe
