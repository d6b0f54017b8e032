// Layers and solvers as Caffe's forks write them.
#include <gtest/gtest-spi.h>

#include "compat/format.hpp"
#include "compat/layer_registration.hpp"
#include "compat/math_functions.hpp"
#include "compat/solver_registration.hpp"
#include "compat/testing/gradient_checker.hpp"
#include "framework/filler.hpp"
#include "io/prototxt.hpp"
#include "layers/activation/function_layers.hpp"
#include "layers/data/base_data_layer.hpp"
#include "layers/loss/euclidean_loss_layer.hpp"
#include "layers/recurrent/recurrent_layer.hpp"
#include "layers/vision/convolution_layer.hpp"
#include "solvers/sgd_solvers.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

LayerParameter Definition(const string& options) {
  return ParseNet("layer { " + options + " }").layer(0);
}

void FillRandomly(Blob<double>* blob) { GaussianFiller<double>(FillerParameter()).Fill(blob); }

TEST(Registries, EveryTypeIsMadeFromAnEmptyDefinitionAndKnowsItsName) {
  for (const auto& [type, creator] : LayerRegistry<float>::Registry()) {
    EXPECT_EQ(creator(Definition("type: '" + type + "'"))->type(), type);
  }
}

class ForgetfulReluLayer : public ReLULayer<double> {
 public:
  using ReLULayer::ReLULayer;

 protected:
  void Backward_cpu(const Blobs<double>& top, const vector<bool>& propagate_down,
                    const Blobs<double>& bottom) override {
    bottom[0]->CopyFrom(*top[0], /*copy_diff=*/true);
  }
};

TEST(GradientChecker, ReportsAWrongElementUnlessItIsNearTheKink) {
  Blob<double> x(vector<int>{2});
  Blob<double> y;
  x.mutable_cpu_data()[0] = 3;
  x.mutable_cpu_data()[1] = -1;
  ForgetfulReluLayer layer((LayerParameter()));
  GradientChecker<double> checker(1e-2, 1e-3);
  EXPECT_NONFATAL_FAILURE(checker.CheckGradientExhaustive(&layer, {&x}, {&y}), "which is -1");
  GradientChecker<double>(1e-2, 1e-3, 1, 1, 0.1).CheckGradientEltwise(&layer, {&x}, {&y});
}

TEST(UsersLoss, GetsItsNormalizerAsInSsdsFork) {
  const EuclideanLossLayer<float> loss(Definition("loss_param { pre_fixed_normalizer: 128 }"));
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_FULL, 2, 3, 4), 6);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_VALID, 2, 3, 4), 4);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_VALID, 2, 3, 0), 1);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_VALID, 2, 3, -1), 6);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_BATCH_SIZE, 2, 3, 4), 2);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_NONE, 2, 3, 4), 1);
  EXPECT_EQ(loss.GetNormalizer(LossParameter_NormalizationMode_PRE_FIXED, 2, 3, 4), 128);
}

class PerImageConvolutionLayer : public ConvolutionLayer<double> {
 public:
  using ConvolutionLayer::ConvolutionLayer;

 protected:
  void Forward_cpu(const Blobs<double>& bottom, const Blobs<double>& top) override {
    for (int n = 0; n < num_; ++n) {
      double* const output = top[0]->mutable_cpu_data() + n * top_dim_;
      forward_cpu_gemm(bottom[0]->cpu_data() + n * bottom_dim_, blobs_[0]->cpu_data(), output);
      forward_cpu_bias(output, blobs_[1]->cpu_data());
    }
  }
  void Backward_cpu(const Blobs<double>& top, const vector<bool>& propagate_down,
                    const Blobs<double>& bottom) override {
    for (int n = 0; n < num_; ++n) {
      const double* const dy = top[0]->cpu_diff() + n * top_dim_;
      backward_cpu_bias(blobs_[1]->mutable_cpu_diff(), dy);
      weight_cpu_gemm(bottom[0]->cpu_data() + n * bottom_dim_, dy, blobs_[0]->mutable_cpu_diff());
      backward_cpu_gemm(dy, blobs_[0]->cpu_data(), bottom[0]->mutable_cpu_diff() + n * bottom_dim_);
    }
  }
};

TEST(UsersConvolution, HasTheRightGradient) {
  Blob<double> x(2, 2, 4, 3);
  Blob<double> y;
  FillRandomly(&x);
  PerImageConvolutionLayer layer(
      Definition("convolution_param { num_output: 4 group: 2 kernel_size: 2 weight_filler { type: "
                 "'msra' } }"));
  GradientChecker<double>(1e-3, 1e-6).CheckGradient(&layer, {&x}, {&y});
}

// As the forks that prune keep their masks.
class MaskedConvolutionLayer : public ConvolutionLayer<double> {
 public:
  using ConvolutionLayer::ConvolutionLayer;

  void LayerSetUp(const Blobs<double>& bottom, const Blobs<double>& top) override {
    ConvolutionLayer::LayerSetUp(bottom, top);
    blobs_.emplace_back(new Blob<double>(vector<int>{1}));
    blobs_.back()->mutable_cpu_data()[0] = 100;
  }
};

TEST(UsersConvolution, KeepsABlobOfItsOwnThatIsNoBias) {
  Blob<double> x(1, 1, 1, 1);
  Blob<double> y;
  x.mutable_cpu_data()[0] = 3;
  MaskedConvolutionLayer layer(
      Definition("convolution_param { num_output: 1 kernel_size: 1 bias_term: false weight_filler "
                 "{ value: 2 } }"));
  layer.SetUp({&x}, {&y});
  layer.Forward({&x}, {&y});
  EXPECT_EQ(y.cpu_data()[0], 6);
}

// h[t] = W (h[t - 1] + x[t]), for steps of two numbers.
class AccumulatorLayer : public RecurrentLayer<double> {
 public:
  using RecurrentLayer::RecurrentLayer;

 protected:
  void FillUnrolledNet(NetParameter* net) const override {
    const auto add = [&](const string& options) {
      return &(*net->add_layer() = Definition(options));
    };
    *add("type: 'Input' top: 'h0'")->mutable_input_param()->add_shape() = StateShape();
    LayerParameter* const slice = add("type: 'Slice' bottom: 'x' slice_param { axis: 0 }");
    LayerParameter join = Definition("type: 'Concat' top: 'h' concat_param { axis: 0 }");
    for (int t = 1; t <= T_; ++t) {
      const string now = format_int(t);
      slice->add_top("x" + now);
      add("type: 'Eltwise' bottom: ['h" + format_int(t - 1) + "', 'x" + now + "'] top: 's" + now +
          "'");
      add("type: 'InnerProduct' bottom: 's" + now + "' top: 'h" + now + "' param { name: 'W' } " +
          "inner_product_param { num_output: 2 axis: 2 bias_term: false weight_filler { value: 1 } "
          "}");
      join.add_bottom("h" + now);
    }
    *net->add_layer() = join;
  }
  void RecurrentInputBlobNames(vector<string>* names) const override { *names = {"h0"}; }
  void RecurrentInputShapes(vector<BlobShape>* shapes) const override { *shapes = {StateShape()}; }
  void RecurrentOutputBlobNames(vector<string>* names) const override {
    *names = {"h" + format_int(T_)};
  }
  void OutputBlobNames(vector<string>* names) const override { *names = {"h"}; }

 private:
  BlobShape StateShape() const {
    BlobShape shape;
    for (const int size : {1, N_, 2}) {
      shape.add_dim(size);
    }
    return shape;
  }
};

TEST(UsersRecurrentLayer, CarriesItsStateAndSharesItsWeightAcrossSteps) {
  Blob<double> x(vector<int>{2, 1, 2});
  Blob<double> cont(vector<int>{2, 1});
  Blob<double> h;
  x.mutable_cpu_data()[0] = 1;
  AccumulatorLayer layer((LayerParameter()));
  layer.SetUp({&x, &cont}, {&h});
  ASSERT_EQ(layer.blobs().size(), 1);
  const auto run = [&] {
    layer.Forward({&x, &cont}, {&h});
    return h.data_tensor().ToVector<double>();
  };
  EXPECT_THAT(run(), testing::ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(run(), testing::ElementsAre(5, 5, 10, 10));
  layer.Reset();
  EXPECT_THAT(run(), testing::ElementsAre(1, 1, 2, 2));

  h.mutable_cpu_diff()[3] = 1;
  layer.Backward({&h}, {true, false}, {&x, &cont});
  EXPECT_THAT(x.diff_tensor().ToVector<double>(), testing::ElementsAre(2, 2, 1, 1));
  EXPECT_THAT(layer.blobs()[0]->diff_tensor().ToVector<double>(), testing::ElementsAre(1, 0, 2, 1));
}

TEST(UsersRecurrentLayer, HasTheRightGradientWithItsStateExposed) {
  Blob<double> x(vector<int>{3, 2, 2});
  Blob<double> cont(vector<int>{3, 2});
  Blob<double> first(vector<int>{1, 2, 2});
  Blob<double> h;
  Blob<double> last;
  FillRandomly(&x);
  FillRandomly(&first);
  AccumulatorLayer layer(Definition("recurrent_param { expose_hidden: true }"));
  layer.SetUp({&x, &cont, &first}, {&h, &last});
  GradientChecker<double>(1e-4, 1e-6)
      .CheckGradientSingle(&layer, {&x, &cont, &first}, {&h, &last}, 0, 0, 11);
  EXPECT_TRUE(Agree(last.data_tensor(), h.data_tensor().Slice(0, 2, 1)));
}

class SelfServingDataLayer : public BasePrefetchingDataLayer<double> {
 public:
  using BasePrefetchingDataLayer::BasePrefetchingDataLayer;
  ~SelfServingDataLayer() override { StopInternalThread(); }

  void Forward_cpu(const Blobs<double>& bottom, const Blobs<double>& top) override {
    if (prefetch_current_ != nullptr) {
      prefetch_free_.push(prefetch_current_);
    }
    prefetch_current_ = prefetch_full_.pop("Waiting");
    top[0]->ReshapeLike(prefetch_current_->data_);
    top[0]->set_cpu_data(prefetch_current_->data_.mutable_cpu_data());
  }

 protected:
  void load_batch(Batch<double>* batch) override {
    batch->data_.Reshape(1, 1, 1, 1);
    batch->data_.mutable_cpu_data()[0] = next_++;
  }

 private:
  int next_ = 0;
};

TEST(UsersDataLayer, MayWorkTheQueuesItself) {
  Blob<double> top;
  SelfServingDataLayer layer((LayerParameter()));
  layer.SetUp({}, {&top});
  for (int batch = 0; batch < 20; ++batch) {
    layer.Forward({}, {&top});
    EXPECT_EQ(top.cpu_data()[0], batch);
  }
}

TEST(DataLayers, TrainOnTheShareOfTheirSolversRank) {
  string list;
  for (int label = 0; label < 5; ++label) {
    list += kSamples + "images/rgb.png " + format_int(label) + "\n";
  }
  const string layer =
      "layer { type: 'ImageData' top: ['x', 'label'] image_data_param { batch_size: 3 source: '" +
      ScratchFile("list", list) + "' } }";
  Caffe::set_solver_count(3);
  Caffe::set_solver_rank(1);
  const auto train = MakeNet("state { phase: TRAIN }" + layer);
  const auto test = MakeNet(layer);
  Caffe::set_solver_count(1);
  Caffe::set_solver_rank(0);
  EXPECT_THAT(train->Forward()[0]->data_tensor().ToVector<int>(), testing::ElementsAre(1, 4, 2));
  EXPECT_THAT(test->Forward()[0]->data_tensor().ToVector<int>(), testing::ElementsAre(0, 1, 2));
}

template <typename Dtype>
class SignSolver : public SGDSolver<Dtype> {
 public:
  explicit SignSolver(const SolverParameter& param) : SGDSolver<Dtype>(param) {}
  const char* type() const override { return "Sign"; }

 protected:
  void ComputeUpdateValue(int param_id, Dtype rate) override {
    Blob<Dtype>& weight = *this->net_->learnable_params()[param_id];
    Dtype* const signs = this->temp_[param_id]->mutable_cpu_data();
    caffe_cpu_sign(weight.count(), weight.cpu_diff(), signs);
    caffe_cpu_scale(weight.count(), rate, signs, weight.mutable_cpu_diff());
  }
};
REGISTER_SOLVER_CLASS(Sign);

TEST(UsersSolver, IsMadeByNameAndUpdatesByItsOwnRule) {
  const std::unique_ptr<Solver<float>> solver(SolverRegistry<float>::CreateSolver(ParseSolver(
      "type: 'Sign' base_lr: 0.25 lr_policy: 'fixed' net_param { layer { type: 'Parameter' top: "
      "'w' loss_weight: -7 parameter_param { shape { dim: 1 } } } }")));
  solver->Step(3);
  EXPECT_EQ(solver->net()->params()[0]->cpu_data()[0], 0.75);
}

}  // namespace
}  // namespace caffe
