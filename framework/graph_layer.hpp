#pragma once

#include <cstdint>
#include <memory>

#include "framework/layer.hpp"

namespace caffe {

class Lowering;
struct Tape;

// The state saved by a layer's latest forward pass, whether it ran alone or in a net's program.
struct LastPass {
  std::shared_ptr<Tape> tape;  // Null if no backward pass can follow.
  int position = 0;            // The layer's index among the tape's layers.

  // For each weight. A weight that stays unchanged is worth packing into a kernel's own format.
  struct WeightHistory {
    uint64_t version;
    int64_t passes_unchanged;
  };
  vector<WeightHistory> weights;
};

// A layer that defines its tops as graph operations on its bottoms and weights.
class Lowerable {
 public:
  virtual ~Lowerable() = default;

  // Sets every top, and throws if the bottoms or the options do not fit. A net calls it for each
  // new set of shapes, not for each pass. Lower must not modify the layer.
  virtual void Lower(Lowering& g) = 0;

  LastPass& last_pass() { return last_pass_; }
  // Whether Lower has ever read values that cannot be computed from shapes and constants alone.
  bool reads_data() const { return reads_data_; }
  void set_reads_data() { reads_data_ = true; }

 private:
  LastPass last_pass_;
  bool reads_data_ = false;
};

// Runs one layer by itself, as a graph of its own.
template <typename Dtype>
struct StandaloneLayer {
  Layer<Dtype>* layer;
  Lowerable* lowerable;
  const Blobs<Dtype>& bottom;
  const Blobs<Dtype>& top;

  void Reshape() const;
  void Forward() const;
  void Backward(const vector<bool>& propagate_down) const;
};

// The base class of the built-in layers that compute. A subclass implements Lower, and inherits
// Reshape, Forward and Backward. A net joins the graphs of such layers into one program. When it is
// called directly or through a user's subclass, the layer runs its own graph on the given blobs.
template <typename Dtype, template <typename> class Base = Layer>
class GraphLayer : public Base<Dtype>, public Lowerable {
 public:
  explicit GraphLayer(const LayerParameter& param) : Base<Dtype>(param) {}

  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    StandaloneLayer<Dtype>{this, this, bottom, top}.Reshape();
  }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    StandaloneLayer<Dtype>{this, this, bottom, top}.Forward();
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    StandaloneLayer<Dtype>{this, this, bottom, top}.Backward(propagate_down);
  }
};

}  // namespace caffe
