// A net as bytes, from which another process can build it with no files.
#pragma once

#include "python/native/net_handle.hpp"

namespace caffe::python {

// The layers as they were built, with their weights.
string Serialize(const NetHandle& handle);
NetHandle Deserialize(const string& bytes);

}  // namespace caffe::python
