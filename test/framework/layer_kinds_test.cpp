#include "framework/layer_kinds.hpp"

#include <string>

#include "framework/registry.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

TEST(LayerKinds, AreThoseThatARegistrationDeclares) {
  EXPECT_TRUE(IsKind("Accuracy", LayerKind::kClassificationMetric));
  EXPECT_TRUE(IsKind("Accuracy", LayerKind::kReadsClassLabels));
  EXPECT_FALSE(IsKind("Accuracy", LayerKind::kLoss));
}

TEST(LayerKinds, MayDependOnTheOptions) {
  LayerParameter layer;
  layer.set_type("BatchNorm");
  EXPECT_TRUE(IsKind(layer, LayerKind::kGathersStatistics));
  layer.mutable_batch_norm_param()->set_use_global_stats(true);
  EXPECT_FALSE(IsKind(layer, LayerKind::kGathersStatistics));
  EXPECT_FALSE(IsKind("BatchNorm", LayerKind::kGathersStatistics));
}

TEST(LayerKinds, AnUnknownTypeIsALossByItsNameAndNothingElse) {
  EXPECT_TRUE(IsKind("WeightedLossWithMask", LayerKind::kLoss));
  EXPECT_FALSE(IsKind("WeightedLossWithMask", LayerKind::kReadsClassLabels));
  EXPECT_FALSE(IsKind("VideoData", LayerKind::kSource));
}

TEST(LayerKinds, EachBuiltInSourceReadsItsTransformParam) {
  for (const std::string& type : LayerRegistry<float>::LayerTypeList()) {
    EXPECT_TRUE(!IsKind(type, LayerKind::kImageSource) || IsKind(type, LayerKind::kSource)) << type;
    EXPECT_TRUE(!IsKind(type, LayerKind::kSource) || ReadsBlock(type, "transform_param")) << type;
  }
}

}  // namespace
}  // namespace caffe
