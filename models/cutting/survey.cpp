#include "models/cutting/survey.hpp"

#include <algorithm>
#include <set>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "io/weights/blob_proto.hpp"
#include "solvers/preprocessing.hpp"

namespace caffe {

ImagesBlob ImagesOf(const NetParameter& net) {
  for (const LayerParameter& layer : net.layer()) {
    const auto& shapes = layer.input_param().shape();
    for (int i = 0;
         IsKind(layer, LayerKind::kInput) && i < std::min(layer.top_size(), shapes.size()); ++i) {
      if (const Shape shape = ShapeOf(shapes[i]); HoldsImages(shape)) {
        return {layer.top(i), shape.ToInts()[1], shape.ToInts()[2],
                ShapeOf(layer.input_param().required_shape())};
      }
    }
  }
  Fail("this is no model of images: it has no input of N x 3 x H x W, or of N x 1 x H x W.");
}

Survey::Survey(const NetParameter& layers, const ImagesBlob& images, int size) {
  NetParameter definition;
  LayerParameter& input = *definition.add_layer();
  input.set_name("(images)");
  input.set_type("Input");
  input.add_top(images.name);
  const Shape batch = {kBatch, images.channels, size, size};
  InputParameter& options = *input.mutable_input_param();
  options.add_shape()->mutable_dim()->Add(batch.begin(), batch.end());
  if (images.required.rank() > 0) {
    options.mutable_required_shape()->mutable_dim()->Add(images.required.begin(),
                                                         images.required.end());
  }
  definition.mutable_layer()->MergeFrom(layers.layer());
  const Net<float> net(std::move(definition));
  for (const string& blob : net.blob_names()) {
    blobs_[blob] = net.blob(blob).dims();
  }
  for (const LayerParameter& layer : layers.layer()) {
    vector<Shape>& shapes = weights_.emplace_back();
    for (const auto& weight : net.layer_by_name(layer.name())->blobs()) {
      shapes.push_back(weight->dims());
    }
  }
  FindCuts(layers, images.name);
}

void Survey::FindCuts(const NetParameter& layers, const string& images) {
  // Sizes, which Shape operators give as lists, hold nothing of the images.
  const auto is_array = [&](const string& blob) { return shape(blob).rank() >= 2; };
  std::map<string, int> last_reader;
  for (int i = 0; i < layers.layer_size(); ++i) {
    const LayerParameter& layer = layers.layer(i);
    for (const string& bottom : layer.bottom()) {
      if (std::any_of(layer.top().begin(), layer.top().end(), is_array)) {
        last_reader[bottom] = i;
      }
    }
  }
  // The blobs that hold something of the images, and are still to be read.
  std::set<string> live = {images};
  for (int i = 0; i < layers.layer_size(); ++i) {
    const LayerParameter& layer = layers.layer(i);
    const bool sees_images = std::any_of(layer.bottom().begin(), layer.bottom().end(),
                                         [&](const string& blob) { return live.count(blob) > 0; });
    for (const string& bottom : layer.bottom()) {
      if (last_reader[bottom] == i) {
        live.erase(bottom);
      }
    }
    for (const string& top : layer.top()) {
      if (sees_images && is_array(top) && (last_reader[top] > i || i + 1 == layers.layer_size())) {
        live.insert(top);
      }
    }
    if (live.size() == 1 && layer.top_size() > 0 && *live.begin() == layer.top(0)) {
      cuts_.push_back(i);
    }
  }
}

bool Survey::IsVector(const string& blob) const {
  const Shape& sizes = shape(blob);
  return sizes.rank() >= 2 && sizes[0] == kBatch && sizes.count(2) == 1;
}

bool Survey::IsMap(const string& blob) const {
  const Shape& sizes = shape(blob);
  return sizes.rank() == 4 && sizes[0] == kBatch && sizes[1] > 3 && sizes[2] == sizes[3] &&
         sizes[2] > 1;
}

bool Survey::IsTokens(const string& blob) const {
  const Shape& sizes = shape(blob);
  return sizes.rank() == 3 && sizes[0] == kBatch && sizes[2] > 1;
}

}  // namespace caffe
