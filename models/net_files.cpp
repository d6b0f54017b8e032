#include "models/net_files.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/net/weight_files.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/weights.hpp"
#include "models/cutting/backbone.hpp"
#include "models/deploy_net.hpp"
#include "models/image_processing.hpp"
#include "models/metadata.hpp"

namespace caffe {
namespace {

// What the first filters that read `blob` expect.
int64_t ChannelsOf(const string& blob, const NetParameter& net, const vector<string>& files) {
  const auto reader = std::find_if(net.layer().begin(), net.layer().end(), [&](const auto& layer) {
    return layer.has_convolution_param() && layer.bottom_size() > 0 && layer.bottom(0) == blob;
  });
  if (reader != net.layer().end() && !files.empty() && !HasRegisteredNetFormat(files[0])) {
    for (const LayerWeights& stored : ReadWeights(files[0])) {
      if (stored.name == reader->name() && !stored.blobs.empty() && stored.blobs[0].rank() == 4) {
        return stored.blobs[0].size(1) * reader->convolution_param().group();
      }
    }
  }
  return 3;
}

// Of one image of a data layer, whose data need not be here.
Shape ImageShapeOf(const LayerParameter& layer, const NetParameter& net,
                   const vector<string>& files) {
  const int64_t channels = ChannelsOf(layer.top(0), net, files);
  for (const Preprocessing& each : net.preprocessing()) {
    const TransformationParameter& transform = each.transform_param();
    const Shape mean = each.has_mean() ? ShapeOf(each.mean()) : Shape{0, 0};
    for (const Shape& sides :
         {Shape{transform.crop_h(), transform.crop_w()}, Shape{each.new_height(), each.new_width()},
          Shape{transform.resize_param().height(), transform.resize_param().width()},
          mean.Sub(std::max(mean.rank() - 2, 0))}) {
      if (each.blob() == layer.top(0) && sides.rank() == 2 && sides.count() > 0) {
        return {1, channels, sides[0], sides[1]};
      }
    }
  }
  Fail(
      "the size of its images follows only from the data of layer \"{}\", which is not here. Give "
      "the deploy net, which has an Input layer.",
      layer.name());
}

// Puts the files' weights into the layers.
void TakeInWeights(const vector<string>& files, NetParameter* definition) {
  FitBatchNormsToWeights(files, definition);
  NetParameter stored;
  std::set<string> fresh;
  {
    Net<float> net(*definition);
    const LoadReport report = LoadWeightFiles<float>(files, {&net});
    fresh.insert(report.fresh.begin(), report.fresh.end());
    net.ToProto(&stored);
  }
  std::map<string, LayerParameter*> by_name;
  for (LayerParameter& layer : *stored.mutable_layer()) {
    by_name[layer.name()] = &layer;
  }
  for (LayerParameter& layer : *definition->mutable_layer()) {
    if (auto entry = by_name.extract(layer.name()); entry && fresh.count(layer.name()) == 0) {
      layer.mutable_blobs()->Swap(entry.mapped()->mutable_blobs());
      layer.set_allocated_input_quantization(entry.mapped()->release_input_quantization());
    }
  }
}

bool CameFromOnnx(const NetParameter& net) {
  return std::any_of(net.layer().begin(), net.layer().end(), [](const LayerParameter& layer) {
    return HasRegisteredNetFormat(layer.source_location().file()) ||
           (!layer.param().empty() && layer.param(0).has_original_name());
  });
}

class NetModel : public Pretrained {
 public:
  NetModel(string path, NetParameter net) : path_(std::move(path)), net_(std::move(net)) {}

  NetParameter Whole() const override { return net_; }

  int usual_size() const override {
    const ImagesBlob images = At(path_, [&] { return ImagesOf(net_); });
    // An ONNX file may leave its sizes open, and then only its preprocessing tells.
    for (const Preprocessing& each : net_.preprocessing()) {
      if (each.blob() == images.name && PreparedHeight(each) > 0) {
        return PreparedHeight(each);
      }
    }
    return images.size;
  }

  Backbone WithoutHead(int size, Features features) const override {
    Backbone backbone = At(path_, [&] { return CutBackbone(net_, size, features); });
    backbone.levels = LevelsFor(backbone);
    return backbone;
  }

 private:
  TransformationParameter LevelsFor(const Backbone& backbone) const {
    TransformationParameter levels;
    bool is_known = false;
    for (const Preprocessing& each : net_.preprocessing()) {
      if (each.blob() == backbone.input) {
        levels = LevelsOf(each);
        // The name of a mean file stays only if the file is absent.
        is_known = !each.transform_param().has_mean_file() || each.has_mean();
      }
    }
    if (is_known) {
      return levels;
    }
    const char* assumed = "grey levels from 0 to 1";
    if (backbone.channels == 1) {
      levels.set_scale(1 / 255.0F);
    } else if (CameFromOnnx(net_)) {
      levels = ImageNetNormalization();
      assumed = "RGB, with the mean and the deviation of ImageNet";
    } else {
      for (const float mean : {104.0F, 117.0F, 123.0F}) {
        levels.add_mean_value(mean);
      }
      assumed = "BGR, less Caffe's usual mean of 104, 117 and 123";
    }
    LOG(WARNING) << path_ << " does not say how its images were prepared. Assuming " << assumed
                 << ".";
    return levels;
  }

  string path_;
  NetParameter net_;
};

}  // namespace

std::unique_ptr<Pretrained> ReadNetFiles(const string& path, const string& weights) {
  const string extension = ExtensionOf(path);
  DOPPIO_REQUIRE(extension != ".safetensors" && extension != ".json",
                 "{} is only a part of a model. Give the folder that has it, with its config.json.",
                 path);
  DOPPIO_REQUIRE(extension != ".caffemodel",
                 "{} holds only weights. Give the prototxt as the model, and this as its weights.",
                 path);
  const vector<string> files = SplitWeightFiles(weights);
  NetParameter net = ReadNet(path);
  net.mutable_state()->set_phase(TEST);
  net = FilteredWithMetadata(std::move(net), files);
  if (!HasRegisteredNetFormat(path)) {  // Such a model has its inputs, and is large to copy.
    net = AsDeployNet(net, [&](const LayerParameter& layer) {
      return At(path, [&] { return ImageShapeOf(layer, net, files); });
    });
  }
  if (!files.empty()) {
    TakeInWeights(files, &net);
  }
  net.clear_state();
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.clear_include();
    layer.clear_exclude();
  }
  return std::make_unique<NetModel>(path, std::move(net));
}

}  // namespace caffe
