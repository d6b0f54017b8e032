#include <cmath>
#include <set>

#include "base/threads.hpp"
#include "data/annotated/distortion.hpp"
#include "data/annotated/interpolation.hpp"
#include "data/annotated/window.hpp"
#include "io/prototxt.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

// A black image of 40 x 80. Each of its `objects` is the one white patch that it shows.
AnnotatedDatum PatchRecord(int objects) {
  Image image(40, 80, 3);
  for (int y = 10; y < 30; ++y) {
    std::fill_n(image.row(y) + 24, 3 * 32, 255);
  }
  AnnotatedDatum record;
  ToDatum(image, record.mutable_datum());
  record.set_type(AnnotatedDatum::BBOX);
  AnnotationGroup* const group = record.add_annotation_group();
  group->set_group_label(3);
  for (int i = 0; i < objects; ++i) {
    ParsePrototxt(fmt::format("instance_id: {0} bbox {{ xmin: 0.1 ymin: 0.25 xmax: 0.5 ymax: 0.75 "
                              "difficult: {0} }}",
                              i),
                  group->add_annotation());
  }
  return record;
}

// The options that read `records`, `batch` at a time.
std::string Reading(const std::vector<AnnotatedDatum>& records, int batch) {
  db::Writer writer(ScratchPath("db"), "lmdb");
  for (size_t i = 0; i < records.size(); ++i) {
    writer.PutBytes(std::to_string(i), records[i].SerializeAsString());
  }
  writer.Commit();
  return fmt::format("data_param {{ source: 'db' batch_size: {} }} ", batch);
}

// xmin, ymin, xmax and ymax of the bright part of a batch's one image, in pixels.
Values BrightBox(const Blob<float>& data) {
  Values box = {1e9, 1e9, 0, 0};
  for (int y = 0; y < data.height(); ++y) {
    for (int x = 0; x < data.width(); ++x) {
      if (data.data_at(0, 0, y, x) > 110) {
        box = {std::min<float>(box[0], x), std::min<float>(box[1], y),
               std::max<float>(box[2], x + 1), std::max<float>(box[3], y + 1)};
      }
    }
  }
  return box;
}

TEST(AnnotatedData, ListsTheObjectsOfABatch) {
  const std::string options =
      Reading({PatchRecord(0), PatchRecord(2), PatchRecord(0), PatchRecord(0)}, 2);
  const auto net = DataNet("AnnotatedData", options + "transform_param { mean_value: 5 scale: 2 }");
  EXPECT_EQ(net->blob("data").dims(), Shape({2, 3, 40, 80}));
  EXPECT_EQ(NextBatches(*net, "label"),
            Values({1, 3, 0, 0.1, 0.25, 0.5, 0.75, 0, 1, 3, 1, 0.1, 0.25, 0.5, 0.75, 1}));
  EXPECT_EQ(net->blob("label").dims(), Shape({1, 1, 2, 8}));
  EXPECT_EQ(net->blob("data").data_at(1, 2, 10, 8), 500);
  EXPECT_EQ(NextBatches(*net, "label"), Values(8, -1));
}

// The overlap is (8 + 1) / (10 + 1) in the first image, which is 20 high, and 5 / 6 in the
// second.
TEST(AnnotatedData, AnEmptyLastImageTakesItsLineOfTheSizes) {
  ScratchFile("sizes.txt", "a 20 20\nb 10 20\n");
  const std::string text = fmt::format(
      R"(input: 'found' input_shape {{ dim: [1, 1, 1, 7] }}
      layer {{ type: 'AnnotatedData' top: 'data' top: 'label' {} }}
      layer {{ type: 'DetectionEvaluate' bottom: 'found' bottom: 'label' top: 'verdicts'
               detection_evaluate_param {{ num_classes: 4 overlap_threshold: 0.825 name_size_file: 'sizes.txt' }} }})",
      Reading({PatchRecord(1), PatchRecord(0)}, 2));
  Net<float> net(ScratchFile("net.prototxt", text), TEST);
  for (int batch = 0; batch < 2; ++batch) {
    net.blob("found").set_data(
        Tensor::FromVector<float>({1, 1, 1, 7}, {0, 3, 1, 0.1, 0.25, 0.5, 0.65}));
    EXPECT_EQ(NextBatches(net, "verdicts").back(), 1) << "a false alarm in batch " << batch;
  }
}

TEST(AnnotatedData, GivesLabelsForRecordsWithoutAnnotations) {
  AnnotatedDatum record;
  *record.mutable_datum() = CountingDatum(7, 1, 2, 2);
  EXPECT_EQ(NextBatches(*DataNet("AnnotatedData", Reading({record}, 2)), "label"), Values({7, 7}));
}

constexpr const char* kCropSampler =
    "annotated_data_param { batch_sampler { max_sample: 1 sampler { min_scale: 0.5 "
    "min_aspect_ratio: 0.5 max_aspect_ratio: 2 } sample_constraint { min_object_coverage: 0.5 } } "
    "}";

// Without float's noise, since OpenCV's NEAREST can move an edge by exactly one pixel.
float InPixels(float fraction, int size) { return std::round(fraction * size * 1e4) / 1e4; }

TEST(AnnotatedData, BoxesFollowTheImage) {
  const std::string reading = Reading({PatchRecord(1)}, 1);
  const std::pair<std::string, std::string> cases[] = {
      {"mirror: true", ""},
      {"crop_h: 24 crop_w: 60 mirror: true", ""},
      {"expand_param { max_expand_ratio: 3 } mean_value: 20", ""},
      {"resize_param { height: 30 width: 50 interp_mode: [AREA, CUBIC, NEAREST, LANCZOS4] }",
       kCropSampler},
      {"resize_param { height: 64 width: 64 resize_mode: FIT_LARGE_SIZE_AND_PAD } mirror: true",
       kCropSampler},
      {"resize_param { height: 32 width: 32 resize_mode: FIT_SMALL_SIZE } expand_param { "
       "max_expand_ratio: 2 } distort_param { hue_prob: 1 hue_delta: 18 }",
       kCropSampler},
  };
  for (const auto& [transform, sampler] : cases) {
    const auto net =
        DataNet("AnnotatedData",
                fmt::format("{} transform_param {{ {} }} {}", reading, transform, sampler), TRAIN);
    std::set<Values> seen;
    for (int batch = 0; batch < 20; ++batch) {
      const Values row = NextBatches(*net, "label");
      const Blob<float>& data = net->blob("data");
      const Values box = {InPixels(row[3], data.width()), InPixels(row[4], data.height()),
                          InPixels(row[5], data.width()), InPixels(row[6], data.height())};
      ASSERT_THAT(BrightBox(data), testing::Pointwise(testing::FloatNear(1), box)) << transform;
      seen.insert(box);
    }
    EXPECT_GT(seen.size(), 1) << transform;
  }
}

// The central crop of 20 x 20 shows 10 / 32 of the object, and not its centre.
TEST(AnnotatedData, TheEmitConstraintDecidesWhichObjectsStay) {
  const std::string reading = Reading({PatchRecord(1)}, 1);
  const std::pair<std::string, float> labels[] = {
      {"", 3},
      {"emit_constraint { emit_type: CENTER }", -1},
      {"emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.3 }", 3},
      {"emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.35 }", -1},
  };
  for (const auto& [constraint, label] : labels) {
    const auto net =
        DataNet("AnnotatedData",
                fmt::format("{} transform_param {{ crop_size: 20 {} }}", reading, constraint));
    EXPECT_EQ(NextBatches(*net, "label")[1], label) << constraint;
  }
}

TEST(AnnotatedData, ASeedFixesEveryBatchOnAnyNumberOfThreads) {
  const std::string options = Reading({PatchRecord(1), PatchRecord(2)}, 5) + kCropSampler +
                              "transform_param { resize_param { height: 8 width: 8 } }";
  const int threads = ThreadCount();
  const auto run = [&](int seed, int count) {
    SetThreadCount(count);
    Caffe::set_random_seed(seed);
    return NextBatches(*DataNet("AnnotatedData", options, TRAIN), "label", 3);
  };
  EXPECT_EQ(run(1, 1), run(1, 3));
  EXPECT_NE(run(1, 1), run(2, 1));
  SetThreadCount(threads);
}

TEST(AnnotatedData, RefusesWhatItCannotDo) {
  const std::string reading = Reading({PatchRecord(1)}, 1);
  const std::pair<std::string, std::string> cases[] = {
      {"transform_param { noise_param { hist_eq: true } }", "noise_param is set"},
      {"transform_param { resize_param { resize_mode: FIT_SMALL_SIZE height_scale: 9 } }",
       "height_scale is set"},
      {"transform_param { resize_param { height: 4 } }", "are 4 and 0"},
      {"transform_param { crop_size: 50 }", "a crop of 50 is too large"},
      {"transform_param { expand_param { max_expand_ratio: 0.5 } }", "max_expand_ratio is 0.5"},
      {"transform_param { distort_param { contrast_prob: 1 contrast_lower: 2 } }", "are 2 and 0"},
      {"annotated_data_param { batch_sampler { sampler { max_scale: 2 } } }", "are 1 and 2"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { DataNet("AnnotatedData", reading + row.first); }, FailsWith(row.second));
  }
  ScratchDatabase("plain", CountingDatums(1));
  const std::string plain = "data_param { source: 'plain' batch_size: 1 }";
  EXPECT_THAT([&] { DataNet("AnnotatedData", plain); }, FailsWith("convert_annoset"));
  EXPECT_THAT([&] { DataNet("Data", plain + " transform_param { resize_param {} }"); },
              FailsWith("only AnnotatedData layers take resize_param"));
}

Image OneRow(const std::vector<uint8_t>& pixels, int channels = 1) {
  Image image(1, static_cast<int>(pixels.size()) / channels, channels);
  image.pixels = pixels;
  return image;
}

TEST(Augmentation, InterpolatesAsOpenCvDoes) {
  const std::tuple<ResizeParameter::Interp_mode, std::vector<uint8_t>> cases[] = {
      {ResizeParameter::NEAREST, {10, 200, 90}},
      {ResizeParameter::AREA, {86, 76, 186}},
      {ResizeParameter::AREA, {10, 124, 166, 30, 78, 154, 250}},
      {ResizeParameter::CUBIC, {0, 138, 173, 30, 49, 163, 255}},
      {ResizeParameter::LANCZOS4, {34, 164, 25, 239}},
  };
  for (const auto& [mode, pixels] : cases) {
    const Image row = OneRow({10, 200, 30, 90, 250});
    EXPECT_EQ(Interpolated(row, 1, static_cast<int>(pixels.size()), mode).pixels, pixels) << mode;
  }
}

TEST(Augmentation, PadsInEachMode) {
  const std::pair<ResizeParameter::Pad_mode, std::vector<uint8_t>> cases[] = {
      {ResizeParameter::CONSTANT, {9, 9, 1, 2, 3, 9, 9, 9}},
      {ResizeParameter::MIRRORED, {3, 2, 1, 2, 3, 2, 1, 2}},
      {ResizeParameter::REPEAT_NEAREST, {1, 1, 1, 2, 3, 3, 3, 3}},
  };
  for (const auto& [mode, pixels] : cases) {
    EXPECT_EQ(Cut(OneRow({1, 2, 3}), {0, -2, 1, 8}, {mode, {9}}).pixels, pixels);
  }
}

TEST(Augmentation, DistortsColours) {
  const auto distorted = [](const std::string& options) {
    DistortionParameter param;
    ParsePrototxt(options, &param);
    Image image = OneRow({40, 120, 200}, 3);
    Random random(4);
    Distort(param, &random, &image);
    return image.pixels;
  };
  using testing::ElementsAre;
  using testing::Ne;
  EXPECT_THAT(distorted("contrast_prob: 1 contrast_lower: 1.5 contrast_upper: 1.5"),
              ElementsAre(60, 180, 255));
  EXPECT_THAT(distorted("saturation_prob: 1 saturation_lower: 0.5 saturation_upper: 0.5"),
              ElementsAre(120, 160, 200));
  EXPECT_THAT(distorted("hue_prob: 1 hue_delta: 14"), ElementsAre(40, Ne(120), 200));
  EXPECT_THAT(distorted("random_order_prob: 1"), testing::UnorderedElementsAre(40, 120, 200));
  const std::vector<uint8_t> lit = distorted("brightness_prob: 1 brightness_delta: 32");
  EXPECT_THAT(lit, ElementsAre(Ne(40), lit[0] + 80, lit[0] + 160));
}

}  // namespace
}  // namespace caffe
