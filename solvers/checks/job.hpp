// What the checks look at: the options and the nets, whatever their type of number.
#pragma once

#include <functional>

#include "framework/net.hpp"

namespace caffe {

template <typename Dtype>
class Solver;

namespace checks {

struct LayerView {
  LayerParameter param;  // Without its weights.
  vector<int> bottoms;
  vector<int> tops;
  bool is_built_in;
  bool has_weights;
  // Whether one of its weights has an lr_mult other than 0, and whether gradients reach it.
  bool is_trainable;
  bool gets_gradients;
  // Of its first weight, if it has any and the definition does not hold their values.
  std::function<bool()> is_all_zeros;

  // Of a data layer.
  vector<string> class_names;
  // For a list or a folder of images: their number if they come one class at a time, or else 0.
  int64_t images_sorted_by_class;
  // For the same: where the first label that the function accepts is listed, or "". Sets the label.
  std::function<string(const std::function<bool(double)>&, double*)> find_label;
};

// The net outlives its view.
struct NetView {
  vector<LayerView> layers;
  vector<Shape> blobs;
};

struct Job {
  SolverParameter solver;  // For a test on its own, only its test_iter.
  NetView train_net;       // Empty for a test on its own.
  vector<NetView> test_nets;
  int iteration;  // That the solver is at.
  // Whether the nets start from files, of weights or of a snapshot.
  bool loads_weights;
  // Those of the solver's `weights` that hold nothing for any of the nets.
  vector<string> unmatched_weight_files;
  // Whether a program's callbacks may give the weights their gradients.
  bool has_callbacks;
};

template <typename Dtype>
NetView ViewOf(const Net<Dtype>& net);

template <typename Dtype>
Job TrainingJob(Solver<Dtype>* solver);

Job TestJob(const Net<float>& net, int batches);

}  // namespace checks
}  // namespace caffe
