// Making the batch size dynamic. By default, an exporter writes the batch size of its example input
// into the model's constants. This removes it, if each item's outputs depend only on that item.
#pragma once

#include <map>
#include <string>

#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

// Returns `given`, with the batch sizes that the model fixes.
std::map<std::string, Shape> ShapesAtFixedBatch(std::map<std::string, Shape> given,
                                                const Model& model);

// The model's inputs must have those shapes. Returns "" on success, or else why the batch size must
// stay fixed. Either way, a trainable constant that the exporter repeated for each item is then
// stored once.
std::string FreeBatch(Model* model);

}  // namespace caffe::from_onnx
