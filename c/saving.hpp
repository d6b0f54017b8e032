#pragma once

#include "c/model.hpp"

namespace caffe::c {

// Atomic, and in the format of the extension.
void SaveModel(const Model& model, const string& path);

}  // namespace caffe::c
