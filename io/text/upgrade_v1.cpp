#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "io/text/source_location.hpp"
#include "io/text/upgrade.hpp"

namespace caffe {
namespace {

template <typename Options>
bool HasTransformation(const Options& options) {
  return options.has_scale() || options.has_mean_file() || options.has_crop_size() ||
         options.has_mirror();
}

bool HasOldTransformation(const V1LayerParameter& layer) {
  switch (layer.type()) {
    case V1LayerParameter::DATA:
      return HasTransformation(layer.data_param());
    case V1LayerParameter::IMAGE_DATA:
      return HasTransformation(layer.image_data_param());
    case V1LayerParameter::WINDOW_DATA:
      return HasTransformation(layer.window_data_param());
    default:
      return false;
  }
}

template <typename Options>
void MoveTransformation(Options* from, TransformationParameter* to) {
  if (from->has_scale()) {
    to->set_scale(from->scale());
  }
  if (from->has_mean_file()) {
    to->set_mean_file(from->mean_file());
  }
  if (from->has_crop_size()) {
    to->set_crop_size(from->crop_size());
  }
  if (from->has_mirror()) {
    to->set_mirror(from->mirror());
  }
  from->clear_scale();
  from->clear_mean_file();
  from->clear_crop_size();
  from->clear_mirror();
}

// The old format has four lists where the new one has a list of four-part entries.
void GatherParamSpecs(const V1LayerParameter& old, LayerParameter* layer) {
  const int count = std::max(
      {old.param_size(), old.blob_share_mode_size(), old.blobs_lr_size(), old.weight_decay_size()});
  for (int i = 0; i < count; ++i) {
    ParamSpec* spec = layer->add_param();
    if (i < old.param_size()) {
      spec->set_name(old.param(i));
    }
    if (i < old.blob_share_mode_size()) {
      const bool strict = old.blob_share_mode(i) == V1LayerParameter::STRICT;
      spec->set_share_mode(strict ? ParamSpec::STRICT : ParamSpec::PERMISSIVE);
    }
    if (i < old.blobs_lr_size()) {
      spec->set_lr_mult(old.blobs_lr(i));
    }
    if (i < old.weight_decay_size()) {
      spec->set_decay_mult(old.weight_decay(i));
    }
  }
}

// Each `*_param`, and `source_location`, has one name and one type in both formats.
void CopyOptionMessages(const V1LayerParameter& old, LayerParameter* layer) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  V1LayerParameter::GetReflection()->ListFields(old, &fields);
  for (const auto* from : fields) {
    const auto* to = LayerParameter::descriptor()->FindFieldByName(from->name());
    if (to != nullptr && to->message_type() != nullptr && !to->is_repeated()) {
      LayerParameter::GetReflection()->MutableMessage(layer, to)->CopyFrom(
          V1LayerParameter::GetReflection()->GetMessage(old, from));
    }
  }
}

// Only the old FCN fork had this type before Caffe left the format, and it lines up its bottoms.
bool IsFcnCrop(const LayerParameter& newer) { return newer.type() == "CROP"; }

void AddNewerParts(const V1LayerParameter& old, LayerParameter* layer) {
  for (LayerParameter part : old.newer()) {
    part.clear_source_location();
    if (IsFcnCrop(part)) {
      part.set_type("Crop");
    }
    layer->MergeFrom(part);
  }
}

// C3D 1.0 has the options of its layers in Caffe's blocks, and 1.1 in blocks of their own, under
// the same names. Those that the new block lacks mean nothing to C3D, and are refused.
void MoveByName(const V1LayerParameter& old, const google::protobuf::Message& from,
                google::protobuf::Message* to) {
  google::protobuf::TextFormat::Parser parser;
  struct : google::protobuf::io::ErrorCollector {
    void AddError(int line, int column, const std::string& message) override { error = message; }
    std::string error;
  } collector;
  parser.RecordErrorsTo(&collector);
  std::string text;
  google::protobuf::TextFormat::PrintToString(from, &text);
  if (!parser.ParseFromString(text, to)) {
    FailAt(old.source_location(), fmt::format("layer \"{}\" has an option that C3D lacks. {}",
                                              old.name(), collector.error));
  }
}

void MoveClipOptions(const V1LayerParameter& old, LayerParameter* layer) {
  if (old.type() == V1LayerParameter::POOLING3D) {
    MoveByName(old, old.pooling_param(), layer->mutable_pooling3d_param());
    layer->clear_pooling_param();
  } else if (old.type() == V1LayerParameter::CONVOLUTION3D ||
             old.type() == V1LayerParameter::DECONVOLUTION3D) {
    MoveByName(old, old.convolution_param(), layer->mutable_convolution3d_param());
    layer->clear_convolution_param();
  }
}

}  // namespace

bool NetNeedsDataUpgrade(const NetParameter& net) {
  return std::any_of(net.layers().begin(), net.layers().end(), HasOldTransformation);
}

void UpgradeNetDataTransformation(NetParameter* net) {
  if (!NetNeedsDataUpgrade(*net)) {
    return;
  }
  for (V1LayerParameter& layer : *net->mutable_layers()) {
    if (layer.type() == V1LayerParameter::DATA) {
      MoveTransformation(layer.mutable_data_param(), layer.mutable_transform_param());
    } else if (layer.type() == V1LayerParameter::IMAGE_DATA) {
      MoveTransformation(layer.mutable_image_data_param(), layer.mutable_transform_param());
    } else if (layer.type() == V1LayerParameter::WINDOW_DATA) {
      MoveTransformation(layer.mutable_window_data_param(), layer.mutable_transform_param());
    }
  }
}

bool NetNeedsV1ToV2Upgrade(const NetParameter& net) { return net.layers_size() > 0; }

void UpgradeV1Layers(NetParameter* net) {
  if (NetNeedsV1ToV2Upgrade(*net) && net->layer_size() > 0) {
    FailAt(net->layers(0).source_location(),
           "the net has both `layer` and its old spelling `layers`. Write every layer one way.");
  }
  for (const V1LayerParameter& old : net->layers()) {
    *net->add_layer() = UpgradeV1Layer(old);
    if (!net->has_fcn_crop() && std::any_of(old.newer().begin(), old.newer().end(), IsFcnCrop)) {
      net->set_fcn_crop(true);
    }
  }
  net->mutable_layers()->DeleteSubrange(0, net->layers_size());
}

LayerParameter UpgradeV1Layer(const V1LayerParameter& old) {
  LayerParameter layer;
  if (old.has_name()) {
    layer.set_name(old.name());
  }
  if (old.has_type()) {
    layer.set_type(UpgradeV1LayerType(old.type()));
  }
  *layer.mutable_bottom() = old.bottom();
  *layer.mutable_top() = old.top();
  *layer.mutable_include() = old.include();
  *layer.mutable_exclude() = old.exclude();
  *layer.mutable_blobs() = old.blobs();
  *layer.mutable_loss_weight() = old.loss_weight();
  GatherParamSpecs(old, &layer);
  CopyOptionMessages(old, &layer);
  MoveClipOptions(old, &layer);
  AddNewerParts(old, &layer);
  return layer;
}

const char* UpgradeV1LayerType(V1LayerParameter::LayerType type) {
  using V1 = V1LayerParameter;
  static const std::map<V1::LayerType, const char*> names = {
      {V1::NONE, ""},
      {V1::ABSVAL, "AbsVal"},
      {V1::ACCURACY, "Accuracy"},
      {V1::ARGMAX, "ArgMax"},
      {V1::BNLL, "BNLL"},
      {V1::CONCAT, "Concat"},
      {V1::CONTRASTIVE_LOSS, "ContrastiveLoss"},
      {V1::CONVOLUTION, "Convolution"},
      {V1::DATA, "Data"},
      {V1::DECONVOLUTION, "Deconvolution"},
      {V1::DROPOUT, "Dropout"},
      {V1::DUMMY_DATA, "DummyData"},
      {V1::EUCLIDEAN_LOSS, "EuclideanLoss"},
      {V1::ELTWISE, "Eltwise"},
      {V1::EXP, "Exp"},
      {V1::FLATTEN, "Flatten"},
      {V1::HDF5_DATA, "HDF5Data"},
      {V1::HDF5_OUTPUT, "HDF5Output"},
      {V1::HINGE_LOSS, "HingeLoss"},
      {V1::IM2COL, "Im2col"},
      {V1::IMAGE_DATA, "ImageData"},
      {V1::INFOGAIN_LOSS, "InfogainLoss"},
      {V1::INNER_PRODUCT, "InnerProduct"},
      {V1::LRN, "LRN"},
      {V1::MEMORY_DATA, "MemoryData"},
      {V1::MULTINOMIAL_LOGISTIC_LOSS, "MultinomialLogisticLoss"},
      {V1::MVN, "MVN"},
      {V1::POOLING, "Pooling"},
      {V1::POWER, "Power"},
      {V1::RELU, "ReLU"},
      {V1::SIGMOID, "Sigmoid"},
      {V1::SIGMOID_CROSS_ENTROPY_LOSS, "SigmoidCrossEntropyLoss"},
      {V1::SILENCE, "Silence"},
      {V1::SOFTMAX, "Softmax"},
      {V1::SOFTMAX_LOSS, "SoftmaxWithLoss"},
      {V1::SPLIT, "Split"},
      {V1::SLICE, "Slice"},
      {V1::TANH, "TanH"},
      {V1::WINDOW_DATA, "WindowData"},
      {V1::THRESHOLD, "Threshold"},
      {V1::CONVOLUTION3D, "Convolution3D"},
      {V1::DECONVOLUTION3D, "Deconvolution3D"},
      {V1::POOLING3D, "Pooling3D"},
  };
  return names.at(type);
}

}  // namespace caffe
