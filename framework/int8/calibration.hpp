// Post-training calibration: chooses the quantisation of each layer's input from sample data.
#pragma once

#include <map>
#include <vector>

#include "framework/int8/histogram.hpp"
#include "framework/net.hpp"

namespace caffe {

// Whether more than one layer of the net uses the weight.
template <typename Dtype>
bool IsShared(const Blob<Dtype>& weight, const Net<Dtype>& net);

// The layers that can run in int8 and gain from it.
template <typename Dtype>
std::vector<int> Int8Candidates(const Net<Dtype>& net);

// Collects statistics of some layers' inputs. Memory use does not grow with the number of samples.
template <typename Dtype>
class Calibration {
 public:
  // `net` must outlive this object. The layers must be of the kind kQuantizable.
  Calibration(Net<Dtype>* net, const std::vector<int>& layers);

  // Runs a forward pass, on whatever the net's inputs hold.
  void Observe();
  // The statistics count infinities and NaN as 0. This throws if there were any, and names the
  // first layer that read one.
  void RequireFiniteInputs() const;
  // Throws if the first of the layers has read only zeros. That is allowed for later layers, whose
  // inputs may be dead activations.
  void RequireSomeInput() const;
  bool has_finite_inputs() const { return overflowed_ < 0; }

  // The input quantisation, by layer. Layers that read the same elements, even through a max
  // pooling or a concatenation, get the same quantisation, so those elements are quantised only
  // once.
  std::map<int, Quantization> InputQuantizations() const;
  // For each input channel of a convolution, or each input of a fully connected layer.
  std::vector<double> MeanInput(int layer) const;

 private:
  struct Watched {
    int source;  // Equal for layers that share an input quantisation.
    std::vector<double> sums = {};
    int64_t terms = 0;  // In each sum.
  };

  void Record(int layer, const Tensor& input);

  Net<Dtype>& net_;
  std::map<int, Watched> watched_;       // By layer.
  std::map<int, Histogram> histograms_;  // By source.
  int overflowed_ = -1;                  // The first layer with an input that was not finite.
};

}  // namespace caffe
