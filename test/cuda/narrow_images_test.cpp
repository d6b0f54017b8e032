// Kernels and nets whose images are held in bfloat16, against the CPU.
#include <cmath>

#include <fmt/format.h>

#include "kernels/arithmetic.hpp"
#include "kernels/batch_norm.hpp"
#include "kernels/chain.hpp"
#include "kernels/convolution.hpp"
#include "kernels/pooling.hpp"
#include "test/cuda/simulated_gpu.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

constexpr ElementType kNarrow = ElementType::kBFloat16;
constexpr ElementType kWide = ElementType::kFloat32;
// The most that one rounding to bfloat16 moves a number, as a share of it.
constexpr double kOneRounding = 1.0 / 256;

class GpuNarrowImages : public testing::Test {
 protected:
  void SetUp() override {
    gpu_ = Caffe::context(kWide, Caffe::device());
    gpu_.bfloat16 = true;
    if (!kernels::MultipliesBfloat16(gpu_)) {
      GTEST_SKIP() << "This GPU has no bfloat16.";
    }
  }
  void TearDown() override { SimulatedGpus::convolve = false; }

  // `run` takes a context, and a function that gives it random tensors of a type. The reference
  // gets the same values in float64. The GPU's results must have `types`, and be rounded at most so
  // many times.
  template <typename Run>
  void ExpectRoundedResults(const vector<ElementType>& types, int roundings, const Run& run) {
    const auto results_in = [&](const Context& context) {
      Random random(7);
      return run(context, [&](const Shape& shape, ElementType type, double low = -1) {
        const Tensor values = RandomTensor(shape, &random, low, low + 2).To(kNarrow);
        const bool on_gpu = context.device() != nullptr;
        return context.ChannelsLast(values.To(on_gpu ? type : ElementType::kFloat64));
      });
    };
    const vector<Tensor> want = results_in(ReferenceContext());
    const vector<Tensor> got = results_in(gpu_);
    ASSERT_EQ(got.size(), types.size());
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_EQ(got[i].device(), gpu_.device()) << "result " << i;
      EXPECT_EQ(got[i].type(), types[i]) << "result " << i;
      const int times = types[i] == kNarrow ? roundings : roundings - 1;
      EXPECT_TRUE(Agree(got[i], want[i], 1e-4 + times * kOneRounding)) << "result " << i;
    }
  }

  Context gpu_;
};

TEST_F(GpuNarrowImages, AreNormalizedWithAGradientOfEitherType) {
  for (const int64_t channels : {3, 4, 16}) {
    for (const ElementType other : {kNarrow, kWide}) {
      const vector<ElementType> types = {kWide, kWide,   kNarrow, kNarrow, kWide,
                                         kWide, kNarrow, kNarrow, kNarrow, kNarrow};
      ExpectRoundedResults(types, 1, [=](const Context& context, auto random) {
        const Shape shape = {3, channels, 9, 7};
        const Tensor x = random(shape, kNarrow, 20);
        const Tensor dy = random(shape, other);
        const kernels::Moments moments = kernels::ChannelMoments(context, x);
        const kernels::Standardization by = {moments.mean, random({channels}, kWide, 1), true,
                                             moments.mean_correction};
        kernels::Epilogue relu;
        relu.affine = {random({channels}, kWide), random({channels}, kWide)};
        relu.activation = kernels::Elementwise(kernels::Elementwise::kRelu);
        const auto from_x = kernels::BatchNormGradient(context, x, by, relu, Tensor(), dy);
        const auto from_y =
            kernels::BatchNormGradient(context, x, by, relu, random(shape, kNarrow), dy);
        kernels::Epilogue smooth = relu;
        smooth.activation = kernels::Elementwise(kernels::Elementwise::kTanh);
        relu.addend = random(shape, other);
        return vector<Tensor>{moments.mean,
                              moments.variance,
                              kernels::BatchNorm(context, x, by, relu),
                              from_x.dx,
                              from_x.epilogue.affine.scale,
                              from_x.epilogue.affine.shift,
                              from_y.dx,
                              from_y.epilogue.addend,
                              kernels::BatchNorm(context, x, by, smooth),
                              kernels::BatchNormGradient(context, x, by, smooth, Tensor(), dy).dx};
      });
    }
  }
}

TEST_F(GpuNarrowImages, ArePooledSummedAndJoined) {
  const kernels::PoolingGeometry windows = {{9, 5, 3, 2, 1}, {8, 4, 2, 2, 0}};
  const kernels::PoolingGeometry whole = {{9, 1, 9, 1, 0}, {8, 1, 8, 1, 0}};
  const vector<ElementType> types = {kNarrow, kNarrow, kWide, kWide, kWide, kWide, kWide, kNarrow};
  for (const int64_t channels : {3, 4, 16}) {
    ExpectRoundedResults(types, 1, [&](const Context& context, auto random) {
      const Tensor x = random({3, channels, 9, 8}, kNarrow);
      const Tensor dy = random(windows.OutputShape(x.shape()), kNarrow);
      const kernels::Maximum pooled = kernels::MaxPool(context, windows, x, true);
      return vector<Tensor>{pooled.value,
                            kernels::Unpool(context, windows, dy, pooled.choice),
                            kernels::AveragePool(context, windows, x),
                            kernels::AveragePool(context, whole, x),
                            kernels::SumTo(context, x, {channels, 1, 1}),
                            kernels::SumTo(context, x, {3, channels, 1, 1}),
                            kernels::SumTo(context, x, x.shape()),
                            kernels::Concatenate(context, {x, x.Slice(1, 1, 2)}, 1)};
    });
  }
}

TEST_F(GpuNarrowImages, GoThroughAChainBesideFloats) {
  using kernels::ChainStep;
  const kernels::Chain chain = {{{{ChainStep::kMultiply}, 0, 1}, {{ChainStep::kSubtract}, 3, 2}},
                                {3, 4}};
  for (const int64_t channels : {3, 8}) {
    ExpectRoundedResults({kNarrow, kNarrow}, 1, [&](const Context& context, auto random) {
      return kernels::RunChain(context, chain,
                               {random({2, channels, 5, 3}, kNarrow),
                                random({channels, 1, 1}, kWide), random({2, 1, 5, 3}, kNarrow)});
    });
  }
}

// The library rounds its result, and an epilogue rounds again.
TEST_F(GpuNarrowImages, AreConvolvedWithAndWithoutTheLibrary) {
  for (const auto& [library, size] : {std::pair(true, 3), {false, 3}, {false, 1}}) {
    SimulatedGpus::convolve = library;
    const Shape kernel = {size, size};
    kernels::ConvolutionGeometry geometry;
    geometry.kernel = kernel;
    geometry.stride = geometry.dilation = {1, 1};
    geometry.pad = {size / 2, size / 2};
    geometry.groups = 1;
    const vector<ElementType> types = {kNarrow, kWide, kNarrow, kWide};
    ExpectRoundedResults(types, 2, [&](const Context& context, auto random) {
      const Tensor x = random({2, 8, 5, 6}, kNarrow);
      const Tensor dy = random({2, 16, 5, 6}, kNarrow);
      const Tensor weights = random(Shape{16, 8}.Append(kernel), kNarrow);
      const Tensor bias = random({16}, kWide);
      kernels::Epilogue placed;
      placed.activation = kernels::Elementwise(kernels::Elementwise::kRelu);
      kernels::Epilogue added;
      added.addend = random(x.shape(), kNarrow);
      if (context.device() != nullptr) {
        placed.rounding = added.rounding = kernels::kToBfloat16;
        placed.destination =
            context.Empty({2, 28, 5, 6}, kNarrow, Layout::kChannelsLast).Slice(1, 8, 16);
      }
      const Tensor y = kernels::Convolve(context, geometry, x, {weights, bias}, placed);
      EXPECT_TRUE(context.device() == nullptr || y.raw_data() == placed.destination.raw_data());
      return vector<Tensor>{
          y, kernels::Convolve(context, geometry, x, {weights, bias}, {}),
          kernels::ConvolveInputGradient(context, geometry, dy, weights, x.shape(), added),
          kernels::ConvolveWeightGradient(context, geometry, x, dy)};
    });
  }
}

std::string NormalizedConvolution(const char* bottom, const char* top, int kernel) {
  return fmt::format(R"(
      layer {{ type: 'Convolution' bottom: '{0}' top: '{1}'
               convolution_param {{ num_output: 8 kernel_size: {2} pad: {3} bias_term: false
                                    weight_filler {{ type: 'msra' }} }} }}
      layer {{ type: 'BatchNorm' bottom: '{1}' top: '{1}' }}
      layer {{ type: 'Scale' bottom: '{1}' top: '{1}'
               scale_param {{ bias_term: true bias_filler {{ type: 'uniform' }} }} }})",
                     bottom, top, kernel, kernel / 2);
}

// Of all the weights that learn, one after another.
vector<double> ResidualGradient(const char* precision) {
  Caffe::set_random_seed(1);
  const auto net =
      MakeNet(fmt::format("precision: {} state {{ phase: TRAIN }}", precision) + R"(
      layer { type: 'Input' top: 'x' top: 'label'
              input_param { shape { dim: [4, 3, 16, 16] } shape { dim: 4 } } })" +
              NormalizedConvolution("x", "a", 3) + R"(
      layer { type: 'ReLU' bottom: 'a' top: 'a' }
      layer { type: 'Pooling' bottom: 'a' top: 'b' pooling_param { kernel_size: 2 stride: 2 } })" +
              NormalizedConvolution("b", "c", 1) + "layer { type: 'ReLU' bottom: 'c' top: 'c' }" +
              NormalizedConvolution("c", "d", 3) + R"(
      layer { type: 'Eltwise' bottom: 'b' bottom: 'd' top: 'e' }
      layer { type: 'ReLU' bottom: 'e' top: 'e' }
      layer { type: 'Pooling' bottom: 'e' top: 'f' pooling_param { pool: AVE global_pooling: true } }
      layer { type: 'InnerProduct' bottom: 'f' top: 'g'
              inner_product_param { num_output: 3 weight_filler { type: 'xavier' } } }
      layer { type: 'SoftmaxWithLoss' bottom: 'g' bottom: 'label' top: 'loss' })");
  net->KeepOnly({"loss"}, Net<float>::kForwardAndBackward);
  Random random(2);
  net->set_tensor("x", RandomTensor({4, 3, 16, 16}, &random));
  net->set_tensor("label", Tensor::FromVector<float>({4}, {0, 1, 2, 1}));
  net->Forward();
  net->Backward();
  vector<double> all;
  for (size_t i = 0; i < net->learnable_params().size(); ++i) {
    const vector<double> own = net->learnable_params()[i]->diff_tensor().ToVector<double>();
    all.insert(all.end(), own.begin(), net->params_lr()[i] != 0 ? own.end() : own.begin());
  }
  return all;
}

TEST_F(GpuNarrowImages, GiveAResidualNetTheCpusGradients) {
  Caffe::set_mode(Caffe::CPU);
  const vector<double> want = ResidualGradient("FLOAT32");
  Caffe::set_mode(Caffe::GPU);
  const auto error_at = [&](const char* precision) {
    const vector<double> got = ResidualGradient(precision);
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < want.size(); ++i) {
      errors += std::pow(got.at(i) - want[i], 2);
      squares += want[i] * want[i];
    }
    fmt::print("{}: an error of {:.1e}\n", precision, std::sqrt(errors / squares));
    return std::sqrt(errors / squares);
  };
  for (const bool library : {false, true}) {
    SimulatedGpus::convolve = library;
    EXPECT_LT(error_at("FLOAT32"), 1e-4);
    EXPECT_THAT(error_at("BF16"), testing::AllOf(testing::Gt(5e-4), testing::Lt(2e-2)));
  }
}

}  // namespace
}  // namespace caffe
