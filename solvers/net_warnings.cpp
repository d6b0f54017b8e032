#include "solvers/net_warnings.hpp"

#include <algorithm>
#include <set>

#include <glog/logging.h>

#include "base/text.hpp"
#include "framework/graph/describe.hpp"
#include "framework/net_support.hpp"

namespace caffe {
namespace {

// The layer that computes what `reader` has as its first bottom, or null.
template <typename Dtype>
const LayerParameter* MakerOfInput(const Net<Dtype>& net, int reader) {
  for (int layer = reader - 1; layer >= 0 && !net.bottom_ids(reader).empty(); --layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (std::count(tops.begin(), tops.end(), net.bottom_ids(reader)[0]) > 0) {
      const LayerParameter& maker = net.layers()[layer]->layer_param();
      return maker.type() == "Split" ? MakerOfInput(net, layer) : &maker;
    }
  }
  return nullptr;
}

bool AppliesTwice(const LayerParameter& maker, const LayerParameter& loss) {
  return (maker.type() == "Softmax" && loss.type() == "SoftmaxWithLoss") ||
         (maker.type() == "Sigmoid" && loss.type() == "SigmoidCrossEntropyLoss");
}

// Whether the test holds out other pictures of a source than training leaves aside.
bool SplitsDiffer(const ImageDataParameter& tested, const ImageDataParameter& trained) {
  return tested.source() == trained.source() &&
         (tested.validation_share() != trained.validation_share() ||
          (tested.validation_share() > 0 && tested.split_seed() != trained.split_seed()));
}

// PyTorch's pixels go from 0 to 1.
bool HasPyTorchsStatistics(const TransformationParameter& param) {
  const auto are_fractions = [](const auto& values) {
    return !values.empty() &&
           std::all_of(values.begin(), values.end(), [](float x) { return x > 0 && x < 1; });
  };
  return are_fractions(param.mean_value()) && are_fractions(param.std_value());
}

// Whether both layers read pictures from files, into blobs of one name.
bool AreLikeSources(const LayerParameter& a, const LayerParameter& b) {
  const auto reads_pictures = [](const LayerParameter& layer) {
    return layer.top_size() > 0 && (layer.has_data_param() || layer.has_image_data_param());
  };
  return reads_pictures(a) && reads_pictures(b) && a.top(0) == b.top(0);
}

// Whether the definition leaves the layer's first weight to training.
bool AwaitsTraining(const LayerParameter& layer) {
  return layer.blobs().empty() && (layer.param().empty() || (layer.param(0).lr_mult() != 0 &&
                                                             layer.param(0).name().empty()));
}

}  // namespace

const char* DifferingOption(const TransformationParameter& a, const TransformationParameter& b) {
  const auto same = [](const auto& x, const auto& y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end());
  };
  if (a.scale() != b.scale()) {
    return "scale";
  }
  if (a.has_mean_file() || b.has_mean_file()) {
    const auto has_mean = [](const TransformationParameter& param) {
      return param.has_mean_file() || !param.mean_value().empty();
    };
    if (has_mean(a) != has_mean(b)) {
      return "mean_file";
    }
  } else if (!same(a.mean_value(), b.mean_value())) {
    return "mean_value";
  }
  if (!same(a.std_value(), b.std_value())) {
    return "std_value";
  }
  return a.rgb() != b.rgb() ? "rgb" : nullptr;
}

template <typename Dtype>
void WarnOfDoubtfulTraining(const Net<Dtype>& net) {
  for (const auto& layer : net.layers()) {
    const LayerParameter& param = layer->layer_param();
    LOG_IF(WARNING, param.has_image_data_param() && HasPyTorchsStatistics(param.transform_param()))
        << Describe(param) << ": its mean_value and std_value are below 1, but pixels go from 0 to "
        << "255. Multiply both by 255.";
    LOG_IF(WARNING, param.transform_param().scale() == 0)
        << Describe(param) << ": its scale is 0, so all that it gives is 0.";
  }
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const LayerParameter& loss = net.layers()[layer]->layer_param();
    const LayerParameter* const maker = MakerOfInput(net, layer);
    LOG_IF(WARNING, maker != nullptr && AppliesTwice(*maker, loss))
        << Describe(loss) << ": it applies " << maker->type() << " itself, but \"" << maker->name()
        << "\" has done so already. Give it the bottom of that layer.";
  }
  const vector<float>& rates = net.params_lr();
  LOG_IF(WARNING, !rates.empty() &&
                      std::all_of(rates.begin(), rates.end(), [](float rate) { return rate == 0; }))
      << "Every weight of the training net has an lr_mult of 0, so it will not learn.";
}

template <typename Dtype>
void WarnOfDoubtfulTest(const Net<Dtype>& test_net, const Net<Dtype>& train_net, bool has_weights) {
  for (const auto& layer : test_net.layers()) {
    const LayerParameter& tested = layer->layer_param();
    LOG_IF(WARNING, !has_weights && !layer->blobs().empty() && AwaitsTraining(tested) &&
                        !train_net.has_layer(tested.name()))
        << Describe(tested) << ": the training net has no layer of this name, so the tests run on "
        << "its fillers." << DidYouMean(tested.name(), train_net.layer_names());
    for (const auto& other : train_net.layers()) {
      const LayerParameter& trained = other->layer_param();
      const char* const option =
          AreLikeSources(tested, trained)
              ? DifferingOption(tested.transform_param(), trained.transform_param())
              : nullptr;
      LOG_IF(WARNING, option != nullptr)
          << Describe(tested) << ": its " << option << " is not that of the training net's data, "
          << "so the tests see other values than training does.";
      LOG_IF(WARNING, SplitsDiffer(tested.image_data_param(), trained.image_data_param()))
          << Describe(tested) << ": its validation_share or split_seed is not that of the training "
          << "net's data, so the tests may see pictures that the net has learnt.";
    }
  }
}

template <typename Dtype>
void WarnOfIgnoredOptions(const Net<Dtype>& train_net,
                          const vector<shared_ptr<Net<Dtype>>>& test_nets) {
  vector<const LayerParameter*> layers;
  std::set<string> places;
  const auto add_new_layers = [&](const Net<Dtype>& net) {
    for (const auto& layer : net.layers()) {
      if (places.insert(Describe(layer->layer_param())).second) {
        layers.push_back(&layer->layer_param());
      }
    }
  };
  add_new_layers(train_net);
  for (const auto& test_net : test_nets) {
    add_new_layers(*test_net);
  }
  WarnOfIgnoredOptions(layers);
}

template void WarnOfIgnoredOptions(const Net<float>&, const vector<shared_ptr<Net<float>>>&);
template void WarnOfIgnoredOptions(const Net<double>&, const vector<shared_ptr<Net<double>>>&);
template void WarnOfDoubtfulTraining(const Net<float>&);
template void WarnOfDoubtfulTraining(const Net<double>&);
template void WarnOfDoubtfulTest(const Net<float>&, const Net<float>&, bool);
template void WarnOfDoubtfulTest(const Net<double>&, const Net<double>&, bool);

}  // namespace caffe
