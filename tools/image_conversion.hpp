// From a list of images to a database, as the flags of convert_imageset and convert_annoset ask.
#pragma once

#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "base/shape.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The bytes to store for an image, given its file's height and width, and its pixels and label in
// a Datum, which it may take.
using RecordMaker = FunctionRef<std::string(const ListedImage&, const Shape& size, Datum*)>;

// Each image has one label. One that cannot be read is named and skipped.
void ConvertImages(std::vector<ListedImage> images, const ListOrigin& origin,
                   const std::string& database, RecordMaker make_record);

}  // namespace caffe
