// Loading pretrained models from any supported source.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// A blob of (N, channels, H, W), with a pixel for each `stride` of the input's along each side.
struct FeatureMap {
  std::string blob;
  int channels;
  int stride;
};

// What a new head reads.
enum class Features { kPooled, kMaps };

// An image model without its head, for square inputs of one size.
struct Backbone {
  // Its layers, with their weights inside. It has no Input layer, and suits both phases.
  NetParameter net;
  std::string input;  // The blob of images that it reads.
  int channels;       // Of the input: 1 or 3.
  int size;
  // The normalisation that it was trained with: mean, standard deviation, scale and channel order.
  TransformationParameter levels;
  bool is_transformer;

  // For Features::kPooled: a blob with one vector for each image.
  std::string pooled;
  // For Features::kMaps: the last map at each resolution, the finest first. A transformer has one.
  std::vector<FeatureMap> maps;
};

class Pretrained {
 public:
  virtual ~Pretrained() = default;

  // The whole model: a net with Input layers, and with its weights, class names and preprocessing
  // inside.
  virtual NetParameter Whole() const = 0;
  // The side of the images that it was trained on.
  virtual int usual_size() const = 0;
  // The backbone, for the supported size nearest to `size`. Throws if this is not an image model.
  virtual Backbone WithoutHead(int size, Features features) const = 0;
};

// `source` is an ONNX file; a prototxt, with `weights`; a folder that `doppio finetune` wrote; a
// folder with a config.json and safetensors; or the name of such a model on huggingface.co.
std::unique_ptr<Pretrained> ReadPretrained(const std::string& source,
                                           const std::string& weights = "");

// Downloads a model by name, and returns its folder. If no downloader is set, using a name is an
// error whose message gives the command to download the model.
using HubDownloader = std::function<std::string(const std::string& name)>;
void SetHubDownloader(HubDownloader download);
// The files of a model that are worth fetching, as patterns for huggingface_hub.
const std::vector<std::string>& HubFilePatterns();

}  // namespace caffe
