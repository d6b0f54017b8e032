// From a list of images to a database, as the flags of convert_imageset and convert_annoset ask.
#pragma once

#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "base/shape.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Returns the bytes to store for an image, given its file's height and width, and a Datum with its
// pixels and label. The function may move from the Datum.
using RecordMaker = FunctionRef<std::string(const ListedImage&, const Shape& size, Datum*)>;

// Each image has one label. An image that cannot be read is reported and skipped.
void ConvertImages(std::vector<ListedImage> images, const ListOrigin& origin,
                   const std::string& database, RecordMaker make_record);

}  // namespace caffe
