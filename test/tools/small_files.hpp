#pragma once

#include "test/tools/program.hpp"

namespace caffe {

// Starts with a classifier of 1 x 2 x 2 inputs in the folder:
//   deploy.prototxt  "data" -> "fc" -> "prob"
//   train.prototxt   the same on constant data of class 1, with "loss" and, in TEST, "accuracy"
//   solver.prototxt  20 iterations, a test at 0, 10 and 20, snapshots named net_iter_N
//   weights.npz      class 0 scores the first pixel, and class 1 the last, plus 1
//   x.npy            the two items (4, 0, 0, 1) and (0, 0, 0, 1)
class CommandTest : public ProgramTest {
 protected:
  void SetUp() override;
};

}  // namespace caffe
