// Deciding which constants are trainable. ONNX does not record that, so it is inferred from the
// exporter's metadata, and from each constant's use, values and name.
#pragma once

#include "exchange/import/import.hpp"
#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

// Sets `trains`, and lists in `report` the constants that could train. Throws if a pattern of the
// options matches none of those.
void ChooseTrainableConstants(const ImportOptions& options, Model* model, ImportReport* report);

}  // namespace caffe::from_onnx
