// Integers and halves in a net, and what a layer tells before it runs.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "framework/outline.hpp"
#include "io/prototxt.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

constexpr int64_t kBeyondDouble = (int64_t{1} << 62) + 1;

std::string TypedInput(const std::string& dtype) {
  return "layer { type: 'Input' top: 'x' input_param { shape { dim: [2, 2] } dtype: " + dtype +
         " } }";
}

// Each shape layer in turn. `y` is x's elements 3, 1, 3, 1.
const char* const kShapeLayers = R"(
  layer { type: 'Input' top: 'order' input_param { shape { dim: 2 } dtype: INT32 } }
  layer { type: 'BatchReindex' bottom: ['x', 'order'] top: 'a' }
  layer { type: 'Slice' bottom: 'a' top: ['left', 'right'] }
  layer { type: 'Concat' bottom: ['right', 'left'] top: 'b' }
  layer { type: 'Crop' bottom: ['b', 'left'] top: 'c' crop_param { axis: 1 } }
  layer { type: 'Reshape' bottom: 'c' top: 'd' reshape_param { shape { dim: [1, 2] } } }
  layer { type: 'Expand' bottom: 'd' top: 'e' expand_param { shape { dim: [2, 1, 1] } } }
  layer { type: 'Filter' bottom: ['e', 'order'] top: 'f' }
  layer { type: 'Tile' bottom: 'f' top: 'g' tile_param { tiles: 2 } }
  layer { type: 'ShuffleChannel' bottom: 'g' top: 'g' shuffle_channel_param { group: 2 } }
  layer { type: 'Permute' bottom: 'g' top: 'h' permute_param { order: [1, 0] } }
  layer { type: 'CropCenter' bottom: 'h' top: 'i' }
  layer { type: 'Flatten' bottom: 'i' top: 'y' })";

TEST(ElementTypes, PassThroughShapeLayersUnchanged) {
  const Tensor values = Tensor::FromVector<int64_t>({2, 2}, {0, 7, 0, kBeyondDouble});
  for (const char* dtype : {"INT64", "INT32", "INT8", "UINT8", "FLOAT16", "BFLOAT16", "FLOAT64"}) {
    for (const int mode : {0, 1, 2}) {
      const auto net = MakeNet(TypedInput(dtype) + kShapeLayers, mode > 0);
      if (mode == 2) {
        net->KeepOnlyOutputs(Net<float>::kForwardOnly);
      }
      const ElementType type = net->blob("y").type();
      EXPECT_THAT(NameOf(type), testing::StrCaseEq(dtype));
      net->set_tensor("x", values);
      net->set_tensor("order", Tensor::FromVector<int>({2}, {1, 0}));
      const int64_t large = values.To(type).ToVector<int64_t>()[3];
      for (int pass = 0; pass < 2; ++pass) {
        net->Forward();
        EXPECT_EQ(net->tensor("y").type(), type);
        EXPECT_THAT(net->tensor("y").ToVector<int64_t>(), testing::ElementsAre(large, 7, large, 7));
      }
    }
  }
}

TEST(ElementTypes, OtherLayersConvertThemButNotInPlace) {
  const auto net = MakeNet(TypedInput("INT8") + R"(
    layer { type: 'Power' bottom: 'x' top: 'half' power_param { scale: 0.5 } }
    layer { type: 'Concat' bottom: ['x', 'half'] top: 'y' concat_param { axis: 0 } })");
  net->set_tensor("x", Tensor::FromVector<int8_t>({1, 2}, {-3, 127}));
  net->Forward();
  EXPECT_EQ(net->tensor("y").type(), ElementType::kFloat32);
  EXPECT_THAT(net->tensor("y").ToVector<float>(), testing::ElementsAre(-3, 127, -1.5, 63.5));
  EXPECT_THAT(
      [] { MakeNet(TypedInput("INT8") + "layer { type: 'Sigmoid' bottom: 'x' top: 'x' }"); },
      FailsWith("(Sigmoid)", "turns int8 into float32"));
  EXPECT_THAT([] { MakeNet(TypedInput("[INT8, INT8]")); }, FailsWith("2 of dtype for 1 tops"));
}

TEST(ElementTypes, StayExactBesideAPointerUntilItIsWrittenThrough) {
  const auto net = MakeNet(TypedInput("INT64") + "layer { type: 'Flatten' bottom: 'x' top: 'y' }");
  net->set_tensor("x", Tensor::FromVector<int64_t>({1, 2}, {kBeyondDouble, 2}));
  float* const shown = net->blob("x").mutable_cpu_data();
  net->Forward();
  const Tensor first = net->tensor("y");
  EXPECT_EQ(shown[0], 0x1p62F);
  shown[0] = 5;
  net->Forward();
  EXPECT_THAT(first.ToVector<int64_t>(), testing::ElementsAre(kBeyondDouble, 2));
  EXPECT_THAT(net->tensor("y").ToVector<int64_t>(), testing::ElementsAre(5, 2));
}

TEST(ElementTypes, ViewsNeitherRoundNorChangeWhatAPointerWrote) {
  for (const bool outputs_only : {false, true}) {
    const auto net = MakeNet(TypedInput("UINT8") + R"(
      layer { type: 'Flatten' bottom: 'x' top: 'flat' }
      layer { type: 'Eltwise' bottom: ['x', 'flat'] top: 'y' })");
    if (outputs_only) {
      net->KeepOnlyOutputs(Net<float>::kForwardOnly);
    }
    float* const written = net->blob("x").mutable_cpu_data();
    written[0] = 1.5;
    written[1] = 300;
    net->Forward();
    EXPECT_THAT(net->tensor("y").ToVector<float>(), testing::ElementsAre(3, 600, 0, 0));
    EXPECT_THAT(std::vector(written, written + 2), testing::ElementsAre(1.5, 300));
  }
}

TEST(ElementTypes, SurviveABlobProto) {
  const auto net = MakeNet(TypedInput("INT64"));
  net->set_tensor("x", Tensor::FromVector<int64_t>({1}, {kBeyondDouble}));
  BlobProto stored;
  net->blob("x").ToProto(&stored);
  net->blob("x").FromProto(stored);
  EXPECT_THAT(net->tensor("x").ToVector<int64_t>(), testing::ElementsAre(kBeyondDouble));
}

TEST(Allocator, MustNotBeNull) {
  EXPECT_THAT([] { MakeNet(TypedInput("INT8"))->set_allocator(nullptr); }, FailsWith("is null"));
  EXPECT_THAT([] { Tensor::Empty({1}, ElementType::kInt8, Layout::kPlain, nullptr); },
              FailsWith("is null"));
}

TEST(ElementTypes, QuantisedWeightsLoadAsTheirRealValues) {
  const auto net = MakeNet(TypedInput("FLOAT16") + R"(
    layer { name: 'ip' type: 'InnerProduct' bottom: 'x' top: 'y'
            inner_product_param { num_output: 2 bias_term: false } })");
  const Tensor weights =
      Tensor::FromVector<int8_t>({2, 2}, {1, 2, 3, 4}).WithQuantization({{0.5, 10}, {}, 0});
  net->LoadWeights({{"ip", "", {weights}, {}}}, "memory");
  net->set_tensor("x", Tensor::FromVector<float>({1, 2}, {1, 1}));
  net->Forward();
  EXPECT_THAT(net->tensor("y").ToVector<float>(), testing::ElementsAre(1.5, 70));
}

TEST(Outline, GivesShapesAndTypesOfWhatNoMemoryCouldHold) {
  const auto layer = [](const std::string& text) {
    return ParseNet("layer {" + text + "}").layer(0);
  };
  const LayerParameter expand =
      layer("type: 'Expand' expand_param { shape { dim: [1000000000, 1, 4] } }");
  const LayerOutline expanded = OutlineOf(expand, {{{1000000, 1}, ElementType::kInt64}});
  EXPECT_EQ(expanded.outputs.at(0).shape, Shape({1000000000, 1000000, 4}));
  EXPECT_EQ(expanded.outputs.at(0).type, ElementType::kInt64);
  EXPECT_THAT(
      [&] {
        OutlineOf(expand, {{{3}, ElementType::kInt64}});
      },
      FailsWith("(Expand)", "do not broadcast"));

  const LayerOutline product =
      OutlineOf<double>(layer("type: 'InnerProduct' inner_product_param { num_output: 10000000 }"),
                        {{{2, 20000000}, ElementType::kFloat16}});
  EXPECT_EQ(product.outputs.at(0).type, ElementType::kFloat64);
  EXPECT_THAT(product.weights, testing::ElementsAre(Shape{10000000, 20000000}, Shape{10000000}));
}

TEST(Outline, LeavesTheRandomStreamWhereItWas) {
  const uint64_t before = Caffe::random().state();
  OutlineOf(ParseNet("layer { type: 'PReLU' }").layer(0), {{{1, 2}, ElementType::kFloat32}});
  EXPECT_EQ(Caffe::random().state(), before);
}

TEST(Outline, KnowsTheBackEnds) {
  const LayerParameter lrn = ParseNet("layer { type: 'LRN' }").layer(0);
  EXPECT_TRUE(RunsOn(lrn, {{{1, 2, 3, 4}, ElementType::kUint8}}, Backend::kCpu));
  EXPECT_FALSE(RunsOn(lrn, {{{1, 2}, ElementType::kUint8}}, Backend::kCpu));
  const LayerParameter in_place = ParseNet("layer { type: 'TanH' bottom: 'x' top: 'x' }").layer(0);
  EXPECT_TRUE(RunsOn(in_place, {{{2}, ElementType::kFloat32}}, Backend::kCpu));
  EXPECT_FALSE(RunsOn(in_place, {{{2}, ElementType::kInt8}}, Backend::kCpu));
  EXPECT_TRUE(RunsOn("Expand", Backend::kCpu));
  EXPECT_TRUE(RunsOn<double>("Convolution", Backend::kReference));
  EXPECT_FALSE(RunsOn<double>("Convolution", Backend::kCpu));
  EXPECT_FALSE(RunsOn("Unheard", Backend::kReference));
  EXPECT_TRUE(IsTunedFor("Convolution", Backend::kCpu));
  EXPECT_FALSE(IsTunedFor("ArgMax", Backend::kCpu));
}

}  // namespace
}  // namespace caffe
