#include "report/review/review_json.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "data/image_tensor.hpp"
#include "data/resample.hpp"
#include "report/class_colours.hpp"
#include "report/page_values.hpp"

namespace caffe {
namespace {

constexpr int kSmallThumbnail = 224;
constexpr int kLargeThumbnail = 320;

Image Fitted(const Image& image, int largest) {
  const int longer = std::max(image.height, image.width);
  const auto fitted = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, side * largest / longer));
  };
  return longer <= largest
             ? image
             : Resample(ImageTensorOver(image), fitted(image.height), fitted(image.width));
}

// A small image keeps every pixel, and a photograph is a JPEG.
std::string ThumbnailUrl(const Image& image, int largest) {
  if (std::max(image.height, image.width) <= kSmallThumbnail / 2) {
    return DataUrl("image/png", EncodeImage(image, "png"));
  }
  return DataUrl("image/jpeg", EncodeImage(Fitted(image, largest), "jpg"));
}

std::string MaskUrl(const Image& mask) {
  return DataUrl("image/png", EncodeImage(Fitted(mask, kLargeThumbnail), "png"));
}

// With the keys of `more`.
Json ItemJson(const ShownItem& shown, int largest, const Json& more) {
  Json json = {{"item", shown.number},
               {"place", shown.place},
               {"file", shown.file},
               {"image", shown.image.pixels.empty() ? "" : ThumbnailUrl(shown.image, largest)}};
  json.update(more);
  return json;
}

Json KindJson(const ClassifierReview& review) {
  Json confusion = Json::array();
  for (const auto& [classes, count] : review.confusion) {
    confusion.push_back({classes.first, classes.second, count});
  }
  Json mistakes = Json::array();
  for (const ClassifierMistake& mistake : review.mistakes) {
    mistakes.push_back(ItemJson(mistake.shown, kSmallThumbnail,
                                {{"actual", mistake.actual},
                                 {"predicted", mistake.predicted},
                                 {"probability", Rounded(mistake.probability)}}));
  }
  return {{"kind", "classifier"}, {"confusion", confusion}, {"mistakes", mistakes}};
}

Json KindJson(const SegmenterReview& review) {
  Json pixels = Json::array();
  for (const auto& [actual, predicted, both] : review.pixels) {
    const Colour colour = ColourInMask(static_cast<int64_t>(pixels.size()));
    pixels.push_back({{"actual", actual},
                      {"predicted", predicted},
                      {"both", both},
                      {"color", fmt::format("rgb({} {} {})", colour[2], colour[1], colour[0])}});
  }
  Json worst = Json::array();
  for (const PoorMask& mask : review.worst) {
    worst.push_back(ItemJson(mask.shown, kLargeThumbnail,
                             {{"actual", MaskUrl(mask.actual)},
                              {"predicted", MaskUrl(mask.predicted)},
                              {"labels", mask.labels},
                              {"wrong", Rounded(mask.badness)}}));
  }
  return {{"kind", "segmenter"}, {"images", review.images}, {"pixels", pixels}, {"worst", worst}};
}

Json BoxesJson(const std::vector<ReviewedBox>& boxes) {
  constexpr const char* kVerdicts[] = {"matched", "unmatched", "difficult"};
  Json list = Json::array();
  for (const auto& [box, label, score, verdict] : boxes) {
    list.push_back(
        {{"box", {Rounded(box.xmin), Rounded(box.ymin), Rounded(box.xmax), Rounded(box.ymax)}},
         {"label", label},
         {"score", Rounded(score)},
         {"verdict", kVerdicts[verdict]}});
  }
  return list;
}

Json KindJson(const DetectorReview& review) {
  Json metrics = Json::array();
  for (const auto& [output, by_class] : review.metrics) {
    metrics.push_back({{"name", output}, {"byClass", by_class}});
  }
  Json worst = Json::array();
  for (const PoorDetections& image : review.worst) {
    worst.push_back(ItemJson(
        image.shown, kLargeThumbnail,
        {{"objects", BoxesJson(image.objects)}, {"detections", BoxesJson(image.detections)}}));
  }
  return {{"kind", "detector"}, {"images", review.images},      {"objects", review.objects},
          {"metrics", metrics}, {"leastScore", kMinShownScore}, {"leastOverlap", kMinIou},
          {"worst", worst}};
}

}  // namespace

Json ReviewJson(const ReviewedSnapshot& snapshot) {
  Json json = std::visit([](const auto& review) { return KindJson(review); }, snapshot.review);
  json["weights"] = snapshot.weights;
  json["classes"] = snapshot.class_names;
  return json;
}

}  // namespace caffe
