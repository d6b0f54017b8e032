// The forms that `predict` gives its results in. Each has a file output_*.cpp.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/predict/input_files.hpp"
#include "tools/predict/predictions.hpp"

namespace caffe {

// Prints the results as human-readable text.
std::unique_ptr<PredictionSink> TextSink();

// One JSON object, in the file `path`, or on standard output if that is empty.
std::unique_ptr<PredictionSink> JsonSink(const std::string& path);

// An .npy file of the one blob, or else an .npz file, with the batches joined. A blob whose
// first axis does not count the images gains one that does.
std::unique_ptr<PredictionSink> ArraySink(const std::string& path,
                                          const std::vector<std::string>& blobs,
                                          const InputFiles& inputs);

// Whether `path` is named like an image, or is a folder, or ends in a slash.
bool IsPlaceForImages(const std::string& path);

// Draws detections on their images, and saves images. An existing file in a folder is backed up.
std::unique_ptr<PredictionSink> ImageSink(const std::string& path, const InputFiles& inputs);

}  // namespace caffe
