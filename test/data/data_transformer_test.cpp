#include "layers/data/data_transformer.hpp"

#include <set>

#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

DataTransformer<float> TransformerFor(const std::string& options, Phase phase) {
  TransformationParameter param;
  ParsePrototxt(options, &param);
  return {param, phase};
}

// All that it makes of one item, in many tries.
template <typename Item>
std::set<Values> Outcomes(const std::string& options, Phase phase, const Item& item) {
  DataTransformer<float> transformer = TransformerFor(options, phase);
  Blob<float> blob(transformer.InferBlobShape(item));
  std::set<Values> outcomes;
  for (int i = 0; i < 64; ++i) {
    transformer.Transform(item, &blob);
    outcomes.insert(ValuesIn(blob));
  }
  return outcomes;
}

TEST(DataTransformer, CropsAndMirrorsRecordsAndImagesAlike) {
  BlobProto mean;
  ToBlobProto(Tensor::FromVector<float>({1, 2, 2, 3}, {0, 2, 4, 6, 8, 10, 0, 0, 0, 0, 0, 0}), {},
              &mean);
  WriteBinaryProto(mean, ScratchPath("mean"));
  const std::string mean_file = " mean_file: '" + ScratchPath("mean") + "'";
  const std::tuple<std::string, Phase, std::set<Values>> cases[] = {
      {"crop_size: 1", TEST, {{1, 7}}},
      {"crop_size: 1", TRAIN, {{0, 6}, {1, 7}, {2, 8}, {3, 9}, {4, 10}, {5, 11}}},
      {"crop_size: 1 mean_value: 3 scale: 0.5", TEST, {{-1, 2}}},
      {"crop_size: 1 mean_value: [1, 2]", TEST, {{0, 5}}},
      {"crop_size: 2" + mean_file,
       TRAIN,
       {{0, -1, -3, -4, 6, 7, 9, 10}, {-1, -2, -4, -5, 7, 8, 10, 11}}},
      {"crop_size: 2 mirror: true" + mean_file,
       TEST,
       {{0, -1, -3, -4, 6, 7, 9, 10}, {-1, 0, -4, -3, 7, 6, 10, 9}}},
  };
  const Datum datum = CountingDatum(0, 2, 2, 3);
  for (const auto& [options, phase, outcomes] : cases) {
    EXPECT_EQ(Outcomes(options, phase, datum), outcomes) << options;
    EXPECT_EQ(Outcomes(options, phase, ImageOf(datum)), outcomes) << options;
  }
}

TEST(DataTransformer, InitRandFollowsTheThreadsSeed) {
  DataTransformer<float> transformer = TransformerFor("crop_size: 1", TRAIN);
  const auto run = [&](int seed) {
    Caffe::set_random_seed(seed);
    transformer.InitRand();
    Blob<float> blob(transformer.InferBlobShape(CountingDatums(8)));
    transformer.Transform(CountingDatums(8), &blob);
    return ValuesIn(blob);
  };
  EXPECT_EQ(run(1), run(1));
  EXPECT_NE(run(1), run(2));
}

TEST(DataTransformer, CropsTheItemsOfABlobAlike) {
  Blob<float> input(2, 1, 2, 2);
  input.set_data(Tensor::FromVector<float>({8}, {0, 1, 2, 3, 10, 11, 12, 13}));
  DataTransformer<float> transformer = TransformerFor("crop_size: 1", TRAIN);
  Blob<float> output;
  for (int i = 0; i < 8; ++i) {
    transformer.Transform(&input, &output);
    EXPECT_EQ(ValuesIn(output)[1], ValuesIn(output)[0] + 10);
  }
  EXPECT_THAT(output.shape(), ElementsAre(2, 1, 1, 1));
  EXPECT_THAT([&] { transformer.Transform(CountingDatums(3), &output); }, FailsWith("no room"));
}

}  // namespace
}  // namespace caffe
