// What `export` and `import` share.
#pragma once

#include <map>
#include <string>

#include <gflags/gflags.h>

#include "base/shape.hpp"
#include "exchange/strict/strict.hpp"
#include "proto/caffe.pb.h"

DECLARE_string(output);
DECLARE_bool(strict_caffe);

namespace caffe {

// --input_shape, by input. The name is "" if the flag gives none.
std::map<std::string, Shape> GivenInputShapes();

// What --extra_layers and --approximate_gelu say. Throws if either comes without --strict_caffe.
StrictTarget GivenStrictTarget();

// STEM.prototxt and STEM.caffemodel, where STEM is --output.
class NetFiles {
 public:
  // Throws if they cannot be written, or if the command has read either.
  NetFiles();

  // Writes both files or neither. Existing files are kept as backups. Only the caffemodel has the
  // weights and the preprocessing, and with --strict_caffe the class names.
  void Write(NetParameter net) const;

 private:
  std::string definition_;
  std::string weights_;
};

}  // namespace caffe
