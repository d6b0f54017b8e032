#include "io/weights/caffemodel.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/text/upgrade.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/wire_reader.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

// C3D 1.0 gave blobs a fifth axis, and renumbered the fields after it. So its width is a number
// where Caffe has its data, and its data is read as the diff.
void UpgradeC3dBlob(BlobProto* blob) {
  for (int i = 0; i < blob->unknown_fields().field_count(); ++i) {
    const auto& field = blob->unknown_fields().field(i);
    if (field.number() == BlobProto::kDataFieldNumber && field.type() == field.TYPE_VARINT) {
      BlobProto upgraded;
      for (const int size : {blob->num(), blob->channels(), blob->height(), blob->width(),
                             static_cast<int>(field.varint())}) {
        upgraded.mutable_shape()->add_dim(size);
      }
      upgraded.mutable_data()->Swap(blob->mutable_diff());
      blob->Swap(&upgraded);
      return;
    }
  }
}

void AddBlob(BlobProto blob, LayerWeights* layer) {
  At(fmt::format("layer \"{}\"", layer->name), [&] {
    DOPPIO_REQUIRE(layer->blobs.size() < kMostBlobsOfALayer, "it has over {} blobs.",
                   kMostBlobsOfALayer);
    UpgradeC3dBlob(&blob);
    const Tensor diff = DiffOf(blob);
    layer->blobs.push_back(TakeData(&blob));
    if (diff.defined() || !layer->diffs.empty()) {
      layer->diffs.resize(layer->blobs.size());
      layer->diffs.back() = diff;
    }
  });
}

// The type of a layer is only a label here, so an unknown one is no error.
std::string V0TypeName(const std::string& type) {
  try {
    return UpgradeV1LayerType(UpgradeV0LayerType(type));
  } catch (const Error&) {
    return type;
  }
}

std::string V1TypeName(int type) {
  constexpr int kFcnCrop = 40;
  if (type == kFcnCrop) {
    return "Crop";
  }
  return V1LayerParameter::LayerType_IsValid(type)
             ? UpgradeV1LayerType(static_cast<V1LayerParameter::LayerType>(type))
             : "";
}

// Reads a type that the schema lacks too.
std::string V1TypeOf(const V1LayerParameter& layer) {
  for (int i = 0; i < layer.unknown_fields().field_count(); ++i) {
    const auto& field = layer.unknown_fields().field(i);
    if (field.number() == V1LayerParameter::kTypeFieldNumber && field.type() == field.TYPE_VARINT) {
      return V1TypeName(static_cast<int>(field.varint()));
    }
  }
  return V1TypeName(layer.type());
}

// A stored Crop layer looks the same in Caffe and in the old FCN fork. But HED's data layer is that
// fork's, and by the time that Caffe got its Crop, in 2016, it had stopped writing three things:
// V1 layers, shapes as four fields, and the names of the inputs without their shapes.
struct ForkSigns {
  void MarkFcnCrop(std::vector<LayerWeights>* layers) const {
    const auto has = [&](const char* type) {
      return std::any_of(layers->begin(), layers->end(),
                         [&](const LayerWeights& layer) { return layer.type == type; });
    };
    const bool is_old = has_old_format || (has_inputs && !has_input_shapes);
    const bool fcn_crop = says_fcn_crop || has("ImageLabelmapData") || (is_old && has("Crop"));
    for (LayerWeights& layer : *layers) {
      layer.fcn_crop = fcn_crop;
    }
  }

  bool says_fcn_crop = false;
  bool has_old_format = false;
  bool has_inputs = false;
  bool has_input_shapes = false;
};

// NVCaffe stored BatchNorm's five blobs with four axes, and before version 0.16 in the order
// factor, bias, mean, variance, counter.
void UpgradeNVCaffeBatchNorm(LayerWeights* layer) {
  std::vector<Tensor>& blobs = layer->blobs;
  if (layer->type != "BatchNorm" || blobs.size() != 5) {
    return;
  }
  for (Tensor& blob : blobs) {
    blob = blob.Reshape({blob.count()});
  }
  if (blobs[4].count() == 1 && blobs[2].count() > 1) {
    std::rotate(blobs.begin(), blobs.begin() + 2, blobs.end());
    layer->diffs.clear();
  }
}

template <typename Layer>
LayerWeights WeightsOfLayer(const Layer& source, const std::string& type) {
  LayerWeights layer = {source.name(), type, {}, {}};
  for (const BlobProto& blob : source.blobs()) {
    AddBlob(blob, &layer);
  }
  UpgradeNVCaffeBatchNorm(&layer);
  return layer;
}

// Walks the fields of a NetParameter in a file, and skips all but those that hold weights.
class CaffemodelReader {
 public:
  explicit CaffemodelReader(const std::string& path) : in_(path, "a .caffemodel") {}

  std::vector<LayerWeights> ReadLayers() {
    std::vector<LayerWeights> layers;
    bool has_iteration = false;
    ByteRange rest = in_.whole();
    for (WireField field; in_.TakeField(&rest, &field);) {
      if (has_iteration && field.tag == BytesTag(SolverState::kLearnedNetFieldNumber)) {
        FailOnSolverState();
      }
      has_iteration = field.tag == NumberTag(SolverState::kIterFieldNumber);
      if (field.tag == BytesTag(NetParameter::kLayerFieldNumber)) {
        layers.push_back(ReadLayer<LayerParameter>(field.body));
        UpgradeNVCaffeBatchNorm(&layers.back());
      } else if (field.tag == BytesTag(NetParameter::kLayersFieldNumber)) {
        layers.push_back(ReadV1Layer(field.body));
      }
      NoteSign(field);
      DOPPIO_REQUIRE(layers.size() <= kMostLayers, "it has over {} layers.", kMostLayers);
    }
    signs_.MarkFcnCrop(&layers);
    return layers;
  }

  NetParameter ReadMetadata() {
    NetParameter metadata;
    ByteRange rest = in_.whole();
    for (WireField field; in_.TakeField(&rest, &field);) {
      if (field.tag == BytesTag(NetParameter::kClassNameFieldNumber)) {
        metadata.add_class_name(in_.Bytes(field.body));
      } else if (field.tag == BytesTag(NetParameter::kPreprocessingFieldNumber)) {
        in_.Merge(field.body, metadata.add_preprocessing());
      }
    }
    return metadata;
  }

 private:
  void NoteSign(const WireField& field) {
    signs_.says_fcn_crop |=
        field.tag == NumberTag(NetParameter::kFcnCropFieldNumber) && field.number != 0;
    signs_.has_old_format |= field.tag == BytesTag(NetParameter::kLayersFieldNumber);
    signs_.has_inputs |= field.tag == BytesTag(NetParameter::kInputFieldNumber);
    signs_.has_input_shapes |= field.tag == BytesTag(NetParameter::kInputShapeFieldNumber) ||
                               field.tag == NumberTag(NetParameter::kInputDimFieldNumber);
  }

  // For the two formats whose type is a string.
  template <typename Schema>
  LayerWeights ReadLayer(ByteRange rest) {
    LayerWeights layer;
    for (WireField field; in_.TakeField(&rest, &field);) {
      if (field.tag == BytesTag(Schema::kTypeFieldNumber)) {
        layer.type = in_.Bytes(field.body);
      } else if (field.tag == BytesTag(LayerParameter::kInputQuantizationFieldNumber)) {
        QuantizationProto stored;
        // A fork may have another use for the number.
        if (stored.ParseFromString(in_.Bytes(field.body))) {
          layer.input_quantization = QuantizationOf(stored);
        }
      } else {
        ReadNameOrBlob<Schema>(field, &layer);
      }
    }
    return layer;
  }

  LayerWeights ReadV1Layer(ByteRange rest) {
    LayerWeights layer;
    for (WireField field; in_.TakeField(&rest, &field);) {
      if (field.tag == NumberTag(V1LayerParameter::kTypeFieldNumber)) {
        layer.type = V1TypeName(static_cast<int>(field.number));
      } else if (field.tag == BytesTag(V1LayerParameter::kLayerFieldNumber)) {
        layer = ReadLayer<V0LayerParameter>(field.body);
        layer.type = V0TypeName(layer.type);
      } else {
        ReadNameOrBlob<V1LayerParameter>(field, &layer);
      }
    }
    return layer;
  }

  template <typename Schema>
  void ReadNameOrBlob(const WireField& field, LayerWeights* layer) {
    if (field.tag == BytesTag(Schema::kNameFieldNumber)) {
      layer->name = in_.Bytes(field.body);
    } else if (field.tag == BytesTag(Schema::kBlobsFieldNumber)) {
      BlobProto blob;
      in_.Merge(field.body, &blob);
      signs_.has_old_format |= HasLegacyShape(blob);
      AddBlob(std::move(blob), layer);
    }
  }

  WireReader in_;
  ForkSigns signs_;
};

}  // namespace

void FailOnSolverState() {
  Fail(
      "this is a solver's state, not weights. Give it to --snapshot to resume training, or give "
      "the .caffemodel beside it to --weights.");
}

std::vector<LayerWeights> ReadCaffemodel(const std::string& path) {
  CaffemodelReader reader(path);
  return At(path, [&] { return reader.ReadLayers(); });
}

NetParameter ReadCaffemodelMetadata(const std::string& path) {
  CaffemodelReader reader(path);
  return At(path, [&] { return reader.ReadMetadata(); });
}

std::vector<LayerWeights> WeightsOf(const NetParameter& net) {
  std::vector<LayerWeights> layers;
  ForkSigns signs = {net.fcn_crop(), net.layers_size() > 0, net.input_size() > 0,
                     net.input_shape_size() + net.input_dim_size() > 0};
  for (const V1LayerParameter& old : net.layers()) {
    layers.push_back(old.has_layer() ? WeightsOfLayer(old.layer(), V0TypeName(old.layer().type()))
                                     : WeightsOfLayer(old, V1TypeOf(old)));
  }
  for (const LayerParameter& layer : net.layer()) {
    layers.push_back(WeightsOfLayer(layer, layer.type()));
    layers.back().input_quantization = QuantizationOf(layer.input_quantization());
    signs.has_old_format |= std::any_of(layer.blobs().begin(), layer.blobs().end(), HasLegacyShape);
  }
  signs.MarkFcnCrop(&layers);
  return layers;
}

}  // namespace caffe
