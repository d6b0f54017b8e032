// COCO's mAP, held to the figures that write_coco_samples.py had from pycocotools.
#include <vector>

#include <fmt/format.h>

#include "io/text/json.hpp"
#include "solvers/epochs.hpp"
#include "solvers/testing/outputs.hpp"
#include "test/detection/files.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

Json CocoSample(const std::string& name) {
  return Json::parse(ReadFile("test/detection/samples/" + name));
}

// As DetectionOutput would give them for `count` images from `first` on.
Tensor SampleDetections(int first, int count) {
  const Json instances = CocoSample("instances.json");
  const Json& categories = instances["categories"];
  std::vector<float> rows;
  for (const Json& found : CocoSample("detections.json")) {
    const int index = found["image_id"].get<int>() - 1;
    const auto is_its = [&](const Json& each) { return each["id"] == found["category_id"]; };
    const auto label = std::find_if(categories.begin(), categories.end(), is_its);
    const auto [x, y, width, height] = found["bbox"].get<std::array<float, 4>>();
    const float across = instances["images"][index]["width"];
    const float down = instances["images"][index]["height"];
    if (index >= first && index < first + count) {
      rows.insert(rows.end(), {static_cast<float>(index - first),
                               static_cast<float>(label - categories.begin()), found["score"],
                               x / across, y / down, (x + width) / across, (y + height) / down});
    }
  }
  return Tensor::FromVector({1, 1, static_cast<int64_t>(rows.size()) / 7, 7}, rows);
}

// The last batch is short.
TEST(CocoMap, AgreesWithPycocotools) {
  constexpr int kBatch = 8;
  const Json instances = CocoSample("instances.json");
  Put("instances.json", instances.dump());
  for (const Json& image : instances["images"]) {
    PutImage(image["file_name"], image["height"], image["width"]);
  }
  std::string text = fmt::format(
      R"(input: 'found' input_shape {{ dim: [1, 1, 1, 7] }}
         layer {{ type: 'DetectionData' top: 'data' top: 'label'
                  transform_param {{ resize_param {{ height: 8 width: 8 }} }}
                  detection_data_param {{ source: 'instances.json' batch_size: {} }} }}
         layer {{ type: 'Silence' bottom: 'data' }})",
      kBatch);
  for (const auto& [name, option] : {std::pair("mAP", ""),
                                     {"mAP50", "overlap_threshold: 0.5"},
                                     {"mAP75", "overlap_threshold: 0.75"}}) {
    text += fmt::format(
        R"(layer {{ type: 'DetectionEvaluate' bottom: 'found' bottom: 'label' top: '{}'
                    detection_evaluate_param {{ num_classes: 4 coco: true {} }} }})",
        name, option);
  }
  Net<float> net(Put("net.prototxt", text), TEST);
  const FullTestPass pass(net);
  OutputMeans outputs;
  for (int batch = 0; batch < pass.batches(); ++batch) {
    net.set_tensor("found", SampleDetections(batch * kBatch, kBatch));
    if (pass.ShareOf(batch) < 1) {
      pass.ForwardRemainder(&net);
    } else {
      net.Forward();
    }
    outputs.Add(net, pass.ShareOf(batch));
  }
  const Json figures = CocoSample("figures.json");
  ASSERT_EQ(outputs.Means().size(), 3);
  for (const OutputValue& output : outputs.Means()) {
    EXPECT_NEAR(output.value, figures.at(output.name).get<double>(), 1e-9) << output.name;
  }
}

TEST(CocoMap, IsZeroWithoutAnyObject) {
  DetectionAccumulator tally;
  tally.Add({-1, 0, 0, 10, -1, 0, 0, 0.9, 0, 1023});
  EXPECT_THAT(tally.AveragePrecisions("Integral"), testing::ElementsAre(testing::Pair(0, 0)));
}

}  // namespace
}  // namespace caffe
