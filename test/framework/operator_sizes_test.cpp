// Nets of Operator layers whose sizes follow from Shape, or from data.
#include <string>

#include <fmt/format.h>

#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// A user's layer, which needs an axis: twice its bottom.
template <typename Dtype>
class UsersTwiceLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    bottom[0]->CanonicalAxisIndex(0);
    if (top[0] != bottom[0]) {
      top[0]->ReshapeLike(*bottom[0]);
    }
  }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    for (int i = 0; i < bottom[0]->count(); ++i) {
      top[0]->mutable_cpu_data()[i] = 2 * bottom[0]->cpu_data()[i];
    }
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    for (int i = 0; i < bottom[0]->count(); ++i) {
      bottom[0]->mutable_cpu_diff()[i] = 2 * top[0]->cpu_diff()[i];
    }
  }
};
const LayerRegistration<UsersTwiceLayer> kUsersTwice("UsersTwice", 0);

// `bottoms` is a list in prototxt, without its brackets. The layer has the name of its top.
std::string OperatorText(const std::string& op, const std::string& bottoms, const std::string& top,
                         const std::string& options = "") {
  return fmt::format(
      "layer {{ name: '{2}' type: 'Operator' bottom: [{1}] top: '{2}'"
      " operator_param {{ op: '{0}' {3} }} }}\n",
      op, bottoms, top, options);
}

// The rows of x that `keep` marks.
const std::string kKeptRows = R"(
  force_backward: true
  layer { type: 'Input' top: ['x', 'keep'] input_param { shape { dim: [3, 2] } shape { dim: 3 } } }
)" + OperatorText("Compress", "'x', 'keep'", "kept", "attribute { name: 'axis' i: 0 }");

std::string SquaresOf(const std::string& blob) {
  return fmt::format(
      "layer {{ type: 'Reduction' bottom: '{}' top: 'loss' loss_weight: 0.5"
      " reduction_param {{ operation: SUMSQ }} }}\n",
      blob);
}

// Each test runs in float and in double, with the plan on and off.
template <typename Type, bool kPlanned>
struct Flavour {
  using Dtype = Type;
  static constexpr bool kPlan = kPlanned;
};

template <typename Flavour>
class OperatorSizes : public testing::Test {
 protected:
  using Dtype = typename Flavour::Dtype;

  void Build(const std::string& text) {
    const PlanScope scope(Flavour::kPlan);
    net = std::make_unique<Net<Dtype>>(ParseNet(text, "net.prototxt"));
  }
  // y is x in the shape of `like`, and `doubled` is twice that.
  void BuildReshaping() {
    Build(R"(force_backward: true
             layer { type: 'Input' top: ['x', 'like']
                     input_param { shape { dim: 6 } shape { dim: [2, 3] } } })" +
          OperatorText("Shape", "'like'", "sizes") + OperatorText("Reshape", "'x', 'sizes'", "y") +
          "layer { type: 'Eltwise' bottom: ['y', 'y'] top: 'doubled' }");
    Give("x", {6}, {1, 2, 3, 4, 5, 6});
  }
  void Give(const std::string& blob, const Shape& shape, const vector<Dtype>& values) {
    net->set_tensor(blob, Tensor::FromVector(shape, values));
  }
  void GiveRows(const vector<Dtype>& keep) {
    Give("x", {3, 2}, {1, 2, 3, 4, 5, 6});
    Give("keep", {3}, keep);
  }
  int LayerNamed(const std::string& name) const {
    const vector<string>& names = net->layer_names();
    return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
  }
  vector<double> Data(const std::string& blob) const {
    return net->tensor(blob).template ToVector<double>();
  }
  vector<double> Diff(const std::string& blob) const {
    return net->blob(blob).diff_tensor().template ToVector<double>();
  }

  std::unique_ptr<Net<Dtype>> net;
};

using Flavours = testing::Types<Flavour<float, true>, Flavour<float, false>, Flavour<double, true>>;
TYPED_TEST_SUITE(OperatorSizes, Flavours);

TYPED_TEST(OperatorSizes, FollowAnInputThatIsReshapedBetweenPasses) {
  this->BuildReshaping();
  for (const Shape& shape : {Shape{2, 3}, Shape{3, 2}, Shape{1, 6, 1}, Shape{2, 3}}) {
    this->net->blob("like").Resize(shape);
    this->net->Forward();
    EXPECT_EQ(this->net->blob("doubled").dims(), shape);
    EXPECT_THAT(this->Data("doubled"), ElementsAre(2, 4, 6, 8, 10, 12));
    this->net->blob("doubled").set_diff(Tensor::Full(shape, ElementType::kFloat32, 1));
    this->net->Backward();
    EXPECT_EQ(this->Diff("x"), vector<double>(6, 2));
  }
}

TYPED_TEST(OperatorSizes, AreKnownAfterReshapeIfTheyFollowFromShapes) {
  this->BuildReshaping();
  EXPECT_EQ(this->net->blob("doubled").dims(), Shape({2, 3}));
  this->net->blob("like").Resize({6, 1});
  this->net->Reshape();
  EXPECT_THAT(this->Data("sizes"), ElementsAre(6, 1));
  EXPECT_EQ(this->net->blob("doubled").dims(), Shape({6, 1}));
  this->net->blob("like").Resize({5});
  EXPECT_THAT([&] { this->net->Reshape(); }, FailsWith("layer \"y\"", "do not fill the shape (5)"));
}

TYPED_TEST(OperatorSizes, ReachARangeThatStartsAfterTheShape) {
  this->BuildReshaping();
  const int reader = this->LayerNamed("y");
  for (const Shape& shape : {Shape{3, 2}, Shape{6, 1}, Shape{3, 2}}) {
    this->net->blob("like").Resize(shape);
    this->net->ForwardTo(reader - 1);
    this->net->ForwardFrom(reader);
    EXPECT_EQ(this->net->blob("doubled").dims(), shape);
  }
  for (const int64_t rows : {1, 2}) {
    this->net->set_tensor("sizes", Tensor::FromVector<int64_t>({2}, {rows, -1}));
    this->net->ForwardFrom(reader);
    EXPECT_EQ(this->net->blob("doubled").dims(), Shape({rows, 6 / rows}));
  }
  this->net->Forward();
  EXPECT_EQ(this->net->blob("doubled").dims(), Shape({3, 2}));
}

TYPED_TEST(OperatorSizes, NeedNoBlobThatKeepOnlyLeavesOut) {
  this->BuildReshaping();
  this->net->KeepOnly({"doubled"}, Net<typename TypeParam::Dtype>::kForwardOnly);
  for (const Shape& shape : {Shape{3, 2}, Shape{6, 1}, Shape{3, 2}}) {
    this->net->blob("like").Resize(shape);
    this->net->Forward();
    EXPECT_EQ(this->net->blob("doubled").dims(), shape);
    this->net->Reshape();
    this->net->ForwardTo(this->LayerNamed("sizes"));
    this->net->ForwardFrom(this->LayerNamed("y"));
    EXPECT_THAT(this->Data("doubled"), ElementsAre(2, 4, 6, 8, 10, 12));
  }
}

TYPED_TEST(OperatorSizes, ALayerInPlaceOnAConstantIsAppliedOnce) {
  this->Build(OperatorText("Identity", "", "c", "constant { input: 0 dim: 2 floats: [1, 2] }") +
              "layer { type: 'Power' bottom: 'c' top: 'c' power_param { scale: 3 } }");
  for (size_t i = 0; i < this->net->layers().size(); ++i) {
    this->net->layers()[i]->Forward(this->net->bottom_vecs()[i], this->net->top_vecs()[i]);
  }
  EXPECT_THAT(this->Data("c"), ElementsAre(3, 6));
}

TYPED_TEST(OperatorSizes, AreNotForeseenThroughAUsersLayer) {
  this->Build("layer { type: 'Input' top: 'x' input_param { shape { dim: 8 } } }" +
              OperatorText("Identity", "", "c", "constant { input: 0 dim: 2 floats: [1, 2] }") +
              "layer { type: 'UsersTwice' bottom: 'c' top: 'c' }" +
              OperatorText("Reshape", "'x', 'c'", "y"));
  this->net->Reshape();
  this->net->Forward();
  EXPECT_EQ(this->net->blob("y").dims(), Shape({2, 4}));
}

TYPED_TEST(OperatorSizes, ALossAfterCompressTrainsTheRowsThatWereKept) {
  this->Build(kKeptRows + R"(
    layer { type: 'Power' bottom: 'kept' top: 'zeros' power_param { scale: 0 } }
    layer { type: 'EuclideanLoss' bottom: ['kept', 'zeros'] top: 'loss' })");
  EXPECT_EQ(this->net->blob("kept").shape_knowledge(), ShapeKnowledge::kNothing);
  for (const bool keeps_all : {true, false}) {
    if (!keeps_all) {
      this->net->KeepOnly({"x"}, Net<typename TypeParam::Dtype>::kForwardAndBackward);
    }
    this->GiveRows({0, 1, 0});
    EXPECT_EQ(this->net->ForwardBackward(), 12.5);
    EXPECT_THAT(this->Diff("x"), ElementsAre(0, 0, 3, 4, 0, 0));
    this->net->Reshape();
    this->GiveRows({1, 0, 1});
    EXPECT_EQ(this->net->ForwardBackward(), 16.5);
    EXPECT_THAT(this->Diff("x"), ElementsAre(0.5, 1, 0, 0, 2.5, 3));
  }
}

TYPED_TEST(OperatorSizes, AClassifiersLossTakesScoresAndLabelsWithNoShapeYet) {
  this->Build(kKeptRows + OperatorText("Compress", "'keep', 'keep'", "labels") + R"(
    layer { type: 'SoftmaxWithLoss' bottom: ['kept', 'labels'] top: 'loss' }
    layer { type: 'Accuracy' bottom: ['kept', 'labels'] top: 'accuracy' })");
  this->GiveRows({1, 1, 0});
  EXPECT_NEAR(this->net->ForwardBackward(), std::log1p(std::exp(-1)), 1e-6);
  EXPECT_THAT(this->Data("accuracy"), ElementsAre(1));
  EXPECT_NEAR(this->Diff("x")[0], 0.5 / (1 + std::exp(1)), 1e-6);
}

TYPED_TEST(OperatorSizes, AUsersLayerIsReshapedOnlyOnceItsBottomHasAShape) {
  this->Build(kKeptRows + "layer { type: 'UsersTwice' bottom: 'kept' top: 'twice' }" +
              "layer { type: 'Flatten' bottom: 'twice' top: 'flat' }" + SquaresOf("flat"));
  this->net->Reshape();
  this->GiveRows({1, 0, 0});
  EXPECT_EQ(this->net->ForwardBackward(), 10);
  EXPECT_THAT(this->Diff("x"), ElementsAre(4, 8, 0, 0, 0, 0));
  this->GiveRows({0, 1, 1});
  this->net->Reshape();
  EXPECT_EQ(this->net->ForwardBackward(), 172);
  EXPECT_THAT(this->Diff("x"), ElementsAre(0, 0, 12, 16, 20, 24));
  this->GiveRows({0, 0, 0});
  EXPECT_EQ(this->net->ForwardBackward(), 0);
  EXPECT_EQ(this->Diff("x"), vector<double>(6, 0));
}

TYPED_TEST(OperatorSizes, ReshapeWorksAfterARangeThatEndsAtSuchABlob) {
  this->Build(kKeptRows + "layer { type: 'Eltwise' bottom: ['kept', 'kept'] top: 'y' }");
  this->GiveRows({1, 0, 1});
  this->net->ForwardTo(this->LayerNamed("kept"));
  this->net->Reshape();
  this->net->ForwardFrom(this->LayerNamed("kept") + 1);
  EXPECT_THAT(this->Data("y"), ElementsAre(2, 4, 10, 12));
}

TYPED_TEST(OperatorSizes, TheShapeOfSuchABlobIsThatOfEachPass) {
  this->Build(kKeptRows + OperatorText("NonZero", "'keep'", "positions") +
              OperatorText("Shape", "'positions'", "sizes", "attribute { name: 'start' i: 1 }") +
              OperatorText("Unsqueeze", "'sizes'", "count",
                           "constant { input: 1 dtype: INT64 dim: 1 ints: 0 }"));
  for (const int last : {1, 0, 1}) {
    this->GiveRows({1, 0, static_cast<float>(last)});
    this->net->Forward();
    EXPECT_THAT(this->Data("count"), ElementsAre(1 + last));
    EXPECT_THAT(this->net->DescribeGraph(), testing::Not(testing::IsEmpty()));
  }
}

TYPED_TEST(OperatorSizes, ALayerThatSizesItsWeightsBySuchABlobIsRefused) {
  const std::string product =
      "layer { type: 'InnerProduct' bottom: 'kept' top: 'y' inner_product_param { num_output: 1 }}";
  EXPECT_THAT([&] { this->Build(kKeptRows + product); },
              FailsWith("(InnerProduct)", "The shape of its bottom number 1 depends on data"));
}

TYPED_TEST(OperatorSizes, AGradientTakesTheBranchThatTheForwardPassTook) {
  this->Build(R"(
    force_backward: true
    layer { type: 'Input' top: ['flag', 'x'] input_param { shape { dim: 1 } shape { dim: 2 } } })" +
              OperatorText("If", "'flag', 'x'", "y", R"(
    weight { input: 2 dim: [2, 1] filler { value: 3 } }
    capture: ['x', 'w']
    attribute { name: 'then_branch' g { output: 'x' } }
    attribute { name: 'else_branch' g {
      node { input: ['x', 'w'] output: 'product' operator_param { op: 'Mul' } }
      output: 'product' } })") +
              SquaresOf("y"));
  this->Give("x", {2}, {1, 2});
  for (int round = 1; round <= 2; ++round) {
    this->Give("flag", {1}, {0});
    EXPECT_EQ(this->net->ForwardFrom(0), 45);
    this->Give("flag", {1}, {1});
    this->net->Backward();
    EXPECT_THAT(this->Diff("x"), ElementsAre(18, 36));
    EXPECT_EQ(this->net->ForwardBackward(), 2.5);
    EXPECT_THAT(this->Diff("x"), ElementsAre(1, 2));
    EXPECT_THAT(this->net->params()[0]->diff_tensor().template ToVector<double>(),
                ElementsAre(15 * round, 15 * round));
  }
}

// It squares x while that is below 100, at most `trips` times, and gives all the squares.
TYPED_TEST(OperatorSizes, AGradientGoesBackThroughAsManyStepsAsALoopTook) {
  this->Build(R"(
    force_backward: true
    layer { type: 'Input' top: ['trips', 'x'] input_param { shape {} shape { dim: 1 } } }
    layer { type: 'Operator' bottom: ['trips', 'x'] top: ['last', 'squares'] operator_param {
      op: 'Loop'
      constant { input: 1 dtype: BOOL ints: 1 }
      constant { input: 3 floats: 100 }
      capture: 'bound'
      attribute { name: 'body' g {
        input: ['step', 'go', 'a']
        node { input: ['a', 'a'] output: 'square' operator_param { op: 'Mul' } }
        node { input: ['square', 'bound'] output: 'small' operator_param { op: 'Less' } }
        output: ['small', 'square', 'square'] } } } }
    layer { type: 'Reduction' bottom: 'squares' top: 'loss' loss_weight: 1 })");
  struct Case {
    float trips;
    int64_t steps;
    double loss;
    double gradient;
  };
  for (const Case each : {Case{2, 2, 20, 36}, Case{9, 3, 276, 1060}, Case{0, 0, 0, 0}}) {
    this->Give("x", {1}, {2});
    this->Give("trips", {}, {each.trips});
    EXPECT_EQ(this->net->ForwardBackward(), each.loss);
    EXPECT_EQ(this->net->blob("squares").dims(), Shape({each.steps, 1}));
    EXPECT_THAT(this->Diff("x"), ElementsAre(each.gradient));
  }
  EXPECT_THAT(this->Data("last"), ElementsAre(2));
}

}  // namespace
}  // namespace caffe
