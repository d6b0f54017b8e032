#include "tools/nets/fork_data.hpp"

#include <algorithm>
#include <charconv>
#include <string>

namespace caffe {
namespace {

// 0 if the layer has no such option, or it is no count.
int64_t UnreadCount(const LayerParameter& layer, const std::string& name) {
  uint32_t count = 0;
  for (const SourceLocation::Option& option : layer.source_location().option()) {
    if (option.name() == name) {
      std::from_chars(option.value().data(), option.value().data() + option.value().size(), count);
    }
  }
  return count;
}

// C3D 1.0 has it in image_data_param, which the schema reads, and 1.1 in a block of its own.
int64_t VideoOption(const LayerParameter& layer, const std::string& name, int64_t of_images) {
  return std::max(UnreadCount(layer, name), of_images);
}

}  // namespace

bool IsVideoData(const LayerParameter& layer) { return UnreadCount(layer, "new_length") > 0; }

int64_t VideoBatchSize(const LayerParameter& layer) {
  const ImageDataParameter& images = layer.image_data_param();
  return VideoOption(layer, "batch_size", images.has_batch_size() ? images.batch_size() : 0);
}

std::optional<Shape> ClipsByOptions(const LayerParameter& layer) {
  const ImageDataParameter& images = layer.image_data_param();
  const int64_t crop = std::max(layer.transform_param().crop_size(), images.crop_size());
  const Shape clips = {VideoBatchSize(layer), 3, UnreadCount(layer, "new_length"),
                       crop > 0 ? crop : VideoOption(layer, "new_height", images.new_height()),
                       crop > 0 ? crop : VideoOption(layer, "new_width", images.new_width())};
  return std::count(clips.begin(), clips.end(), 0) == 0 ? std::optional(clips) : std::nullopt;
}

// Each image has room for 300 boxes: a class, a centre and a size.
std::optional<Shape> YoloLabels(const LayerParameter& layer, int64_t batch_size) {
  return UnreadCount(layer, "yolo_data_type") == 1 ? std::optional(Shape{batch_size, 1, 300, 5})
                                                   : std::nullopt;
}

}  // namespace caffe
