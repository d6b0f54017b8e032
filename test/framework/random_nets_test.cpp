// Seeded random layers and nets: the tuned float path against the reference path in double.
#include <fmt/format.h>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "io/prototxt.hpp"
#include "kernels/arithmetic.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Writes a random net, one layer at a time. It asks Net for the shapes so far.
class NetDrawer {
 public:
  explicit NetDrawer(uint64_t seed) : random_(seed) {
    text_ = fmt::format("state {{ phase: {} }} force_backward: {}\n",
                        Pick({"TRAIN", "TRAIN", "TEST"}), Pick({"true", "true", "false"}));
    text_ += fmt::format(
        "layer {{ type: 'Input' top: 'x' input_param {{ shape {{ dim: [{}, {}, {}, {}] }} }} }}\n",
        Between(2, 4), Pick({1, 3, 4, 8, 17, 24, 32}), Between(5, 18), Between(5, 18));
  }

  std::string Draw(int blocks) {
    for (int i = 0; i < blocks; ++i) {
      (this->*Pick({&NetDrawer::Convolution, &NetDrawer::Convolution, &NetDrawer::Pooling,
                    &NetDrawer::Normalization, &NetDrawer::Activation, &NetDrawer::Residual,
                    &NetDrawer::Branches, &NetDrawer::Deconvolution}))();
    }
    if (blocks > 1 && Chance()) {
      Add("InnerProduct", fmt::format("inner_product_param {{ num_output: {} transpose: {} }}",
                                      Between(1, 40), Chance()));
      Activation();
    }
    return text_;
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  int64_t Between(int64_t least, int64_t most) { return least + random_.Below(most - least + 1); }
  bool Chance() { return random_.Below(2) == 0; }
  Shape dims() const { return Net<double>(ParseNet(text_)).blob(last_).dims(); }

  void Add(const std::string& type, const std::string& options, bool in_place = false) {
    const std::string top =
        in_place && last_ != "x" && last_ != forked_ ? last_ : fmt::format("b{}", ++blobs_);
    text_ += fmt::format("layer {{ type: '{}' bottom: '{}' top: '{}' {} }}\n", type, last_, top,
                         options);
    last_ = top;
  }
  // Mostly in place, as published nets are.
  void Follow(const std::string& type, const std::string& options = "") {
    Add(type, options, random_.Below(4) > 0);
  }

  void Convolution() {
    const Shape input = dims();
    const int64_t group = Pick<int64_t>({1, 1, 1, input[1], input[1] % 2 == 0 ? 2 : 1});
    const int64_t outputs = group * (group > 2 ? Pick({1, 1, 2}) : Pick({1, 5, 8, 16, 21, 40}));
    std::string options =
        fmt::format("num_output: {} group: {} bias_term: {}", outputs, group, Chance());
    const int64_t usual = Pick({1, 3, 3, 5, 0});
    const int64_t stride = Pick({1, 1, 2, 3});
    for (const int axis : {2, 3}) {
      const int64_t kernel = usual > 0 ? usual : Between(1, 7);
      const int64_t dilation = Pick({1, 1, 1, 1, 1, 2});
      const int64_t least_pad =
          std::max<int64_t>((dilation * (kernel - 1) + 2 - input[axis]) / 2, 0);
      options +=
          fmt::format(" kernel_size: {} stride: {} dilation: {} pad: {}", kernel, stride, dilation,
                      std::max(least_pad, Pick<int64_t>({0, kernel / 2, kernel / 2, kernel})));
    }
    Add("Convolution", "convolution_param { " + options + " }");
    Tail();
  }

  void SameSizeConvolution(int64_t outputs) {
    const int kernel = Pick({1, 3});
    Add("Convolution", fmt::format("convolution_param {{ num_output: {} kernel_size: {} pad: {} }}",
                                   outputs, kernel, kernel / 2));
    Tail();
  }

  void Deconvolution() {
    Add("Deconvolution",
        fmt::format("convolution_param {{ num_output: {} kernel_size: {} stride: {} }}",
                    Between(1, 18), Between(1, 4), dims()[2] < 10 ? 2 : 1));
  }

  void Tail() {
    if (Chance()) {
      // Statistics of a handful of values amplify rounding.
      const Shape input = dims();
      const bool frozen = input.count() / input[1] < 16 || random_.Below(4) == 0;
      Follow("BatchNorm", frozen ? "batch_norm_param { use_global_stats: true }"
                                 : "batch_norm_param { eps: 0.01 }");
    }
    if (Chance()) {
      Follow(Pick({"Scale", "Scale", "Bias"}),
             fmt::format("scale_param {{ bias_term: {} }}", Chance()));
    }
    if (Chance()) {
      Activation();
    }
  }

  void Activation() {
    Follow(Pick({"ReLU", "ReLU", "ReLU", "TanH", "Sigmoid", "ELU", "Swish", "BNLL", "PReLU",
                 "Dropout"}),
           fmt::format("relu_param {{ negative_slope: {} }}", Pick({0.0, 0.0, 0.1, -0.5})));
  }

  void Pooling() {
    const Shape input = dims();
    const int64_t kernel = Between(1, std::min<int64_t>({input[2], input[3], 4}));
    Add("Pooling",
        fmt::format(
            "pooling_param {{ pool: {} kernel_size: {} stride: {} pad: {} round_mode: {} }}",
            Pick({"MAX", "AVE"}), kernel, Between(1, kernel), Between(0, kernel - 1),
            Pick({"CEIL", "FLOOR"})));
  }

  void Normalization() {
    Add(Pick({"LRN", "LRN", "Softmax"}),
        fmt::format("lrn_param {{ local_size: {} beta: {} norm_region: {} }}", Pick({1, 3, 5}),
                    Pick({0.75, 0.5}), Pick({"ACROSS_CHANNELS", "WITHIN_CHANNEL"})));
  }

  void Residual() {
    const std::string skip = forked_ = last_;
    SameSizeConvolution(dims()[1]);
    Follow("Eltwise", fmt::format("bottom: '{}' eltwise_param {{ operation: {} }}", skip,
                                  Pick({"SUM", "SUM", "SUM", "PROD"})));
    Activation();
  }

  void Branches() {
    const std::string stem = forked_ = last_;
    SameSizeConvolution(Between(1, 20));
    const std::string first = std::exchange(last_, stem);
    SameSizeConvolution(Between(1, 20));
    Add("Concat", fmt::format("bottom: '{}'", first));
  }

  Random random_;
  std::string text_;
  std::string last_ = "x";
  std::string forked_;
  int blobs_ = 0;
};

// The weights and inputs of a run: random numbers, each then moved by up to `nudge` of itself.
struct Values {
  uint64_t seed;
  double nudge = 0;
};

// The output, then every gradient and weight, after two passes.
template <typename Dtype>
vector<Tensor> ResultsOf(const std::string& text, bool list_outputs, Values values) {
  Caffe::set_random_seed(1);
  Net<Dtype> net(ParseNet(text));
  if (list_outputs) {
    net.KeepOnlyOutputs(Net<Dtype>::kForwardAndBackward);
  }
  Random random(values.seed);
  const auto draw = [&](const Shape& shape, double low = -1, double high = 1) {
    const Tensor x = RandomTensor(shape, &random, low, high);
    const Tensor moves = kernels::Multiply(ReferenceContext(), x, RandomTensor(shape, &random));
    return kernels::WeightedSum(ReferenceContext(), 1, x, values.nudge, moves);
  };
  for (const auto& weight : net.params()) {
    const double limit = weight->num_axes() == 1 ? 1 : 2 / std::sqrt(weight->dims().count(1));
    weight->set_data(draw(weight->dims(), weight->num_axes() == 1 ? 0.3 : -limit, limit));
  }
  Blob<Dtype>& input = *net.input_blobs()[0];
  Blob<Dtype>& output = *net.output_blobs()[0];
  for (int pass = 0; pass < 2; ++pass) {
    input.set_data(draw(input.dims()));
    net.Forward();
    output.set_diff(draw(output.dims()));
    net.Backward();
  }
  vector<Tensor> results = {output.data_tensor(), input.diff_tensor()};
  for (const auto& layer : net.layers()) {
    // A layer's gradients are judged together: a bias before BatchNorm has only rounding for one.
    vector<double> gradients;
    for (const auto& weight : layer->blobs()) {
      const vector<double> each = weight->diff_tensor().template ToVector<double>();
      gradients.insert(gradients.end(), each.begin(), each.end());
      results.push_back(weight->data_tensor());
    }
    results.push_back(Tensor::FromVector({static_cast<int64_t>(gradients.size())}, gradients));
  }
  return results;
}

vector<Tensor> ReferenceResultsOf(const std::string& text, Values values) {
  const PlanScope reference(false);
  return ResultsOf<double>(text, false, values);
}

testing::AssertionResult AllAgree(const vector<Tensor>& got, const vector<Tensor>& want) {
  for (size_t i = 0; i < want.size(); ++i) {
    if (testing::AssertionResult agreed = Agree(got[i], want[i]); !agreed) {
      return agreed << " in result " << i;
    }
  }
  return testing::AssertionSuccess();
}

// A value within rounding of a kink, such as ReLU's, can fall on either side of it, and has no one
// right gradient. This finds values that are off every kink: the reference gives them the same
// results when they are nudged either way by much more than float rounds. The code under test has
// no part in the choice.
Values ValuesOffTheKinks(const std::string& text) {
  constexpr double kNudge = 1e-5;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    if (AllAgree(ReferenceResultsOf(text, {seed, kNudge}),
                 ReferenceResultsOf(text, {seed, -kNudge}))) {
      return {seed};
    }
  }
  Fail("no values are off the kinks of this net.");
}

class RandomNets : public testing::TestWithParam<int> {
 protected:
  void TearDown() override { SetThreadCount(threads_); }

  static void HoldToReference(int blocks) {
    const int seed = GetParam();
    const std::string text = NetDrawer(1000 * blocks + seed).Draw(blocks);
    SCOPED_TRACE(text);
    SetThreadCount(1);
    const Values values = ValuesOffTheKinks(text);
    const vector<Tensor> want = ReferenceResultsOf(text, values);
    const PlanScope tuned(true);
    const int thread_counts[] = {1, 2, 5};
    SetThreadCount(thread_counts[seed % 3]);
    EXPECT_TRUE(AllAgree(ResultsOf<float>(text, seed % 2 == 0, values), want));
  }

 private:
  int threads_ = ThreadCount();
};

TEST_P(RandomNets, OfOneBlock) { HoldToReference(1); }
TEST_P(RandomNets, OfFiveBlocks) { HoldToReference(5); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomNets, testing::Range(0, 90));

}  // namespace
}  // namespace caffe
