// The input of the checks: the solver's options and a view of its nets, independent of Dtype.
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
  // Tests the layer's first weight blob. Set only if the layer has weights and the net definition
  // does not hold their values.
  std::function<bool()> is_all_zeros;

  // Only for a data layer.
  vector<string> class_names;
  // For an image list or folder: the number of images if they are read sorted by class, else 0.
  int64_t images_sorted_by_class;
  // For an image list or folder: finds the first label that the predicate accepts, stores it
  // through the pointer, and returns where it is listed. Returns "" if there is none.
  std::function<string(const std::function<bool(double)>&, double*)> find_label;
};

// The net must outlive its view.
struct NetView {
  vector<LayerView> layers;
  vector<Shape> blobs;
};

struct Job {
  SolverParameter solver;  // For a test without training, only test_iter is set.
  NetView train_net;       // Empty for a test without training.
  vector<NetView> test_nets;
  int iteration;  // The solver's current iteration.
  // Whether the nets start from weight files or from a snapshot.
  bool loads_weights;
  // The files in the solver's `weights` that match no layer of any net.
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
