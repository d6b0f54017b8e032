// Small nets and random tensors for tests.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/net.hpp"
#include "test/matchers.hpp"

namespace caffe {

// While one lives, this thread's new nets and lone layers have the plan on, or off.
class PlanScope {
 public:
  explicit PlanScope(bool enabled) { Caffe::set_plan_enabled(enabled); }
  PlanScope(const PlanScope&) = delete;
  PlanScope& operator=(const PlanScope&) = delete;
  ~PlanScope() { Caffe::set_plan_enabled(before_); }

 private:
  bool before_ = Caffe::plan_enabled();
};

// From prototxt, which messages call "net.prototxt".
std::unique_ptr<Net<float>> MakeNet(const std::string& text, bool plan = true);

// Uniform in [low, high), in float64 with values that float32 holds exactly.
Tensor RandomTensor(const Shape& shape, Random* random, double low = -1, double high = 1);

// The names of the files in `folder` that end in `suffix`, without it, in order.
std::vector<std::string> FileStems(const std::string& folder, const std::string& suffix);

}  // namespace caffe
