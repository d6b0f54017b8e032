#include "test/sequences/small_nets.hpp"

#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "framework/registry.hpp"
#include "layers/activation/function_layers.hpp"

namespace caffe {
namespace {

// Works through pointers, as a layer written for Caffe does.
template <typename Dtype>
class UsersSineLayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    const Dtype* const x = bottom[0]->cpu_data();
    std::transform(x, x + top[0]->count(), top[0]->mutable_cpu_data(),
                   [](Dtype value) { return std::sin(value); });
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    if (propagate_down[0]) {
      const Dtype* const x = bottom[0]->cpu_data();
      std::transform(x, x + top[0]->count(), top[0]->cpu_diff(), bottom[0]->mutable_cpu_diff(),
                     [](Dtype value, Dtype dy) { return dy * std::cos(value); });
    }
  }
};
const LayerRegistration<UsersSineLayer> kUsersSine("UsersSine", 0);

template <typename Dtype>
class UsersSwishLayer : public SwishLayer<Dtype> {
 public:
  using SwishLayer<Dtype>::SwishLayer;
};
const LayerRegistration<UsersSwishLayer> kUsersSwish("UsersSwish", 0);

// Between blocks, every image has kChannels channels and the size of the input.
class SmallNetDrawer {
 public:
  static constexpr int kChannels = 4;

  SmallNetDrawer(Random* random, bool smooth) : random_(*random), smooth_(smooth) {}

  std::string Draw() {
    text_ = fmt::format("state {{ phase: {} }} force_backward: {}\n",
                        Pick({"TRAIN", "TRAIN", "TEST"}), OneIn(2));
    text_ += fmt::format(
        "layer {{ name: 'x' type: 'Input' top: 'x' input_param {{ shape {{ dim: [2, {}, 4, 5] }} "
        "}} }}\n",
        kChannels);
    for (int64_t blocks = 1 + random_.Below(5); blocks > 0; --blocks) {
      (this->*Pick({&SmallNetDrawer::Convolution, &SmallNetDrawer::Convolution,
                    &SmallNetDrawer::Normalization, &SmallNetDrawer::Activation,
                    &SmallNetDrawer::Residual, &SmallNetDrawer::Branches, &SmallNetDrawer::Gate,
                    &SmallNetDrawer::Pooling, &SmallNetDrawer::View, &SmallNetDrawer::Users}))();
    }
    if (OneIn(2)) {
      Add("Pooling", "pooling_param { pool: AVE global_pooling: true }");
      if (OneIn(2)) {
        Add("Flatten", "");
      }
      Add("InnerProduct", "inner_product_param { num_output: 3 }");
      Activation();
    }
    if (!OneIn(3)) {
      Add("Reduction", "loss_weight: 0.5 reduction_param { operation: SUMSQ }");
    }
    return text_;
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  bool OneIn(int cases) { return random_.Below(cases) == 0; }

  void Add(const std::string& type, const std::string& options, const std::string& other = "",
           bool in_place = false) {
    const std::string name = fmt::format("l{}", ++layers_);
    const std::string top = in_place && last_ != forked_ ? last_ : name;
    text_ += fmt::format("layer {{ name: '{}' type: '{}' bottom: '{}' {} top: '{}' {} }}\n", name,
                         type, last_, other.empty() ? "" : "bottom: '" + other + "'", top, options);
    last_ = top;
  }
  void Follow(const std::string& type, const std::string& options = "") {
    Add(type, options, "", !OneIn(4));
  }

  void Convolve(int outputs) {
    const int kernel = Pick({1, 3});
    const std::string name = fmt::format("name: 'shared {} {}'", outputs, kernel);
    Add("Convolution",
        fmt::format("param {{ {} }} convolution_param {{ num_output: {} kernel_size: {} pad: {} }}",
                    Pick<std::string>({"", "", name, "lr_mult: 0"}), outputs, kernel, kernel / 2));
  }

  void Convolution() {
    Convolve(kChannels);
    if (OneIn(2)) {
      Normalization();
    } else if (OneIn(2)) {
      Activation();
    }
  }

  void Normalization() {
    Follow("BatchNorm",
           Pick({"", "", "batch_norm_param { use_global_stats: true }",
                 "batch_norm_param { scale_bias: true }",
                 "param { name: 'mean' } param { name: 'variance' } param { name: 'total' }"}));
    if (!OneIn(4)) {
      Follow("Scale", fmt::format("scale_param {{ bias_term: {} }}", !OneIn(4)));
    }
    if (!OneIn(3)) {
      Activation();
    }
  }

  void Activation() {
    const char* const type = smooth_ || OneIn(2) ? Pick({"Sigmoid", "TanH", "Swish", "Dropout"})
                                                 : Pick({"ReLU", "ReLU", "ReLU6", "PReLU"});
    Follow(type);
  }

  // Runs `branch` on the latest blob, and returns its last. That blob is then the latest again.
  template <typename Branch>
  std::string Fork(Branch branch) {
    const std::string start = forked_ = last_;
    branch();
    forked_ = start;
    return std::exchange(last_, start);
  }

  void Residual() {
    const std::string shortcut = OneIn(2) ? last_ : Fork([&] { Convolution(); });
    last_ = Fork([&] { Convolution(); });
    Add("Eltwise",
        Pick({"", "", "", "eltwise_param { coeff: [0.5, -1] }",
              smooth_ ? "eltwise_param { operation: PROD }" : "eltwise_param { operation: MAX }"}),
        shortcut, OneIn(4));
    if (!OneIn(4)) {
      Activation();
    }
  }

  void Branches() {
    const auto half = [&] {
      Convolve(kChannels / 2);
      if (OneIn(2)) {
        Activation();
      }
    };
    const std::string left = Fork(half);
    last_ = Fork(half);
    Add("Concat", "", left);
  }

  void Gate() {
    const std::string gate = Fork([&] {
      OneIn(2) ? Add("Pooling", "pooling_param { pool: AVE global_pooling: true }")
               : Add("Power", "power_param { scale: 0.5 shift: 1 }");
      Follow("Sigmoid");
    });
    Add("Eltwise", "eltwise_param { operation: PROD }", gate);
  }

  void Pooling() {
    Add("Pooling", fmt::format("pooling_param {{ pool: {} kernel_size: 3 pad: 1 }}",
                               smooth_ || OneIn(2) ? "AVE" : "MAX"));
  }

  void View() {
    OneIn(2) ? Add("Split", "") : Add("Reshape", "reshape_param { shape { dim: [0, 0, 0, -1] } }");
  }

  void Users() { OneIn(2) ? Add("UsersSine", "") : Follow("UsersSwish"); }

  Random& random_;
  bool smooth_;
  std::string text_;
  std::string last_ = "x";
  std::string forked_;  // Has several readers, so nothing may run in place on it.
  int layers_ = 0;
};

}  // namespace

std::string DrawSmallNet(Random* random, bool smooth) {
  return SmallNetDrawer(random, smooth).Draw();
}

}  // namespace caffe
