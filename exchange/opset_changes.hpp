// How the signatures of ONNX's operators changed between opsets. Import applies the changes
// forwards, and export backwards.
#pragma once

namespace caffe {

// A setting that was an attribute, and is an input from the opset `since` on.
struct MovedSetting {
  const char* op;
  const char* attribute;
  int input;
  int since;
};

inline constexpr MovedSetting kMovedSettings[] = {
    {"Clip", "min", 1, 11},
    {"Clip", "max", 2, 11},
    {"DFT", "axis", 2, 20},
    {"Dropout", "ratio", 1, 12},
    {"Pad", "paddings", 1, 2},
    {"Pad", "pads", 1, 11},
    {"Pad", "value", 2, 11},
    {"ReduceL1", "axes", 1, 18},
    {"ReduceL2", "axes", 1, 18},
    {"ReduceLogSum", "axes", 1, 18},
    {"ReduceLogSumExp", "axes", 1, 18},
    {"ReduceMax", "axes", 1, 18},
    {"ReduceMean", "axes", 1, 18},
    {"ReduceMin", "axes", 1, 18},
    {"ReduceProd", "axes", 1, 18},
    {"ReduceSum", "axes", 1, 13},
    {"ReduceSumSquare", "axes", 1, 18},
    {"Reshape", "shape", 1, 5},
    {"Slice", "starts", 1, 10},
    {"Slice", "ends", 2, 10},
    {"Slice", "axes", 3, 10},
    {"Split", "split", 1, 13},
    {"Squeeze", "axes", 1, 13},
    {"TopK", "k", 1, 10},
    {"Unsqueeze", "axes", 1, 13},
    {"Upsample", "scales", 1, 9},
};

}  // namespace caffe
