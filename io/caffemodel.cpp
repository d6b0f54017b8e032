#include "io/caffemodel.hpp"

#include <algorithm>
#include <climits>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/blob_proto.hpp"
#include "io/file.hpp"
#include "io/upgrade.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

// The tag of a field that is a string or a message.
constexpr uint32_t BytesTag(int field) {
  return Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED);
}

constexpr uint32_t NumberTag(int field) { return Wire::MakeTag(field, Wire::WIRETYPE_VARINT); }

void AddBlob(const BlobProto& blob, LayerWeights* layer) {
  At(fmt::format("layer \"{}\"", layer->name), [&] {
    layer->blobs.push_back(DataOf(blob));
    const Tensor diff = DiffOf(blob);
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
  return V1LayerParameter::LayerType_IsValid(type)
             ? UpgradeV1LayerType(static_cast<V1LayerParameter::LayerType>(type))
             : "";
}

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
  CaffemodelReader(int descriptor, int size)
      : file_(descriptor, 1 << 16), in_(&file_), size_(size) {
    in_.PushLimit(size);
  }

  std::vector<LayerWeights> ReadLayers() {
    std::vector<LayerWeights> layers;
    bool has_iteration = false;
    while (const uint32_t tag = NextTag()) {
      if (has_iteration && tag == BytesTag(SolverState::kLearnedNetFieldNumber)) {
        FailOnSolverState();
      }
      has_iteration = tag == NumberTag(SolverState::kIterFieldNumber);
      if (tag == BytesTag(NetParameter::kLayerFieldNumber)) {
        layers.push_back(ReadLayer<LayerParameter>());
        UpgradeNVCaffeBatchNorm(&layers.back());
      } else if (tag == BytesTag(NetParameter::kLayersFieldNumber)) {
        layers.push_back(ReadV1Layer());
      } else {
        Require(Wire::SkipField(&in_, tag));
      }
    }
    return layers;
  }

  std::vector<std::string> ReadClassNames() {
    std::vector<std::string> names;
    while (const uint32_t tag = NextTag()) {
      if (tag == BytesTag(NetParameter::kClassNameFieldNumber)) {
        names.push_back(ReadBytes());
      } else {
        Require(Wire::SkipField(&in_, tag));
      }
    }
    return names;
  }

 private:
  // For the two formats whose type is a string.
  template <typename Schema>
  LayerWeights ReadLayer() {
    LayerWeights layer;
    const CodedInputStream::Limit outer = in_.PushLimit(ReadLength());
    while (const uint32_t tag = NextTag()) {
      if (tag == BytesTag(Schema::kTypeFieldNumber)) {
        layer.type = ReadBytes();
      } else if (tag == BytesTag(LayerParameter::kInputQuantizationFieldNumber)) {
        QuantizationProto stored;
        // A fork may have another use for the number.
        if (stored.ParseFromString(ReadBytes())) {
          layer.input_quantization = QuantizationOf(stored);
        }
      } else {
        ReadNameOrBlob<Schema>(tag, &layer);
      }
    }
    in_.PopLimit(outer);
    return layer;
  }

  LayerWeights ReadV1Layer() {
    LayerWeights layer;
    const CodedInputStream::Limit outer = in_.PushLimit(ReadLength());
    while (const uint32_t tag = NextTag()) {
      if (tag == NumberTag(V1LayerParameter::kTypeFieldNumber)) {
        uint32_t type = 0;
        Require(in_.ReadVarint32(&type));
        layer.type = V1TypeName(static_cast<int>(type));
      } else if (tag == BytesTag(V1LayerParameter::kLayerFieldNumber)) {
        layer = ReadLayer<V0LayerParameter>();
        layer.type = V0TypeName(layer.type);
      } else {
        ReadNameOrBlob<V1LayerParameter>(tag, &layer);
      }
    }
    in_.PopLimit(outer);
    return layer;
  }

  template <typename Schema>
  void ReadNameOrBlob(uint32_t tag, LayerWeights* layer) {
    if (tag == BytesTag(Schema::kNameFieldNumber)) {
      layer->name = ReadBytes();
    } else if (tag == BytesTag(Schema::kBlobsFieldNumber)) {
      BlobProto blob;
      Require(blob.ParseFromString(ReadBytes()));
      AddBlob(blob, layer);
    } else {
      Require(Wire::SkipField(&in_, tag));
    }
  }

  // 0 at the end of the message.
  uint32_t NextTag() {
    if (in_.BytesUntilLimit() == 0) {
      return 0;
    }
    const uint32_t tag = in_.ReadTag();
    Require(tag != 0);
    return tag;
  }

  int ReadLength() {
    int length = 0;
    Require(in_.ReadVarintSizeAsInt(&length) && length <= in_.BytesUntilLimit());
    return length;
  }

  std::string ReadBytes() {
    std::string bytes;
    Require(in_.ReadString(&bytes, ReadLength()));
    return bytes;
  }

  void Require(bool intact) const {
    DOPPIO_REQUIRE(intact,
                   "the file ({}) is cut short or damaged, or is not a .caffemodel. Fetch or copy "
                   "it again.",
                   ByteSize(size_));
  }

  google::protobuf::io::FileInputStream file_;
  CodedInputStream in_;
  int size_;
};

template <typename Part>
Part ReadPartOfCaffemodel(const std::string& path, Part (CaffemodelReader::*read)()) {
  const InputFile file(path);
  DOPPIO_REQUIRE(file.size() < INT_MAX, "{}: the file is {}, and a .caffemodel is under 2 GiB.",
                 path, ByteSize(file.size()));
  CaffemodelReader reader(file.descriptor(), static_cast<int>(file.size()));
  return At(path, [&] { return (reader.*read)(); });
}

}  // namespace

void FailOnSolverState() {
  Fail(
      "this is a solver's state, not weights. Give it to --snapshot to resume training, or give "
      "the .caffemodel beside it to --weights.");
}

std::vector<LayerWeights> ReadCaffemodel(const std::string& path) {
  return ReadPartOfCaffemodel(path, &CaffemodelReader::ReadLayers);
}

std::vector<std::string> ReadCaffemodelClassNames(const std::string& path) {
  return ReadPartOfCaffemodel(path, &CaffemodelReader::ReadClassNames);
}

std::vector<LayerWeights> WeightsOf(const NetParameter& net) {
  std::vector<LayerWeights> layers;
  for (const V1LayerParameter& old : net.layers()) {
    layers.push_back(old.has_layer() ? WeightsOfLayer(old.layer(), V0TypeName(old.layer().type()))
                                     : WeightsOfLayer(old, V1TypeName(old.type())));
  }
  for (const LayerParameter& layer : net.layer()) {
    layers.push_back(WeightsOfLayer(layer, layer.type()));
    layers.back().input_quantization = QuantizationOf(layer.input_quantization());
  }
  return layers;
}

}  // namespace caffe
