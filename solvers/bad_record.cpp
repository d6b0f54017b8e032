#include "solvers/bad_record.hpp"

#include <algorithm>

#include "framework/layer_kinds.hpp"
#include "layers/data/base_data_layer.hpp"

namespace caffe {
namespace {

// The record behind an element of a blob that layer `reader` reads, or "" if that is not known.
template <typename Dtype>
string RecordBehind(const Net<Dtype>& net, int reader, int blob, int64_t element) {
  for (int layer = reader - 1; layer >= 0; --layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (std::count(tops.begin(), tops.end(), blob) == 0) {
      continue;
    }
    const Layer<Dtype>& writer = *net.layers()[layer];
    if (IsKind(writer.type(), LayerKind::kFanOut) || IsKind(writer.type(), LayerKind::kReshape)) {
      blob = net.bottom_ids(layer)[0];
      continue;
    }
    const auto* const source = dynamic_cast<const BasePrefetchingDataLayer<Dtype>*>(&writer);
    const Shape& shape = net.blobs()[blob]->dims();
    if (source == nullptr || element >= shape.count() ||
        static_cast<size_t>(shape[0]) != source->origin().places.size()) {
      break;
    }
    return source->origin().places[element / shape.count(1)];
  }
  return "";
}

// The element is one of the layer's second bottom, or of its only one.
template <typename Dtype>
string RecordAtFault(const Net<Dtype>& net, const Error& error) {
  const vector<string>& names = net.layer_names();
  const int layer = std::find(names.begin(), names.end(), error.layer()) - names.begin();
  if (error.element() < 0 || std::count(names.begin(), names.end(), error.layer()) != 1 ||
      net.bottom_ids(layer).empty()) {
    return "";
  }
  const vector<int>& bottoms = net.bottom_ids(layer);
  return RecordBehind(net, layer, bottoms[bottoms.size() > 1 ? 1 : 0], error.element());
}

}  // namespace

template <typename Dtype>
Error WithRecord(const Net<Dtype>& net, const Error& error) {
  const string record = RecordAtFault(net, error);
  return record.empty() ? error : error.CausedByRecord(record);
}

template <typename Dtype>
Dtype ForwardNamingRecords(Net<Dtype>* net) {
  try {
    return net->ForwardFrom(0);
  } catch (const Error& error) {
    throw WithRecord(*net, error);
  }
}

template Error WithRecord(const Net<float>&, const Error&);
template Error WithRecord(const Net<double>&, const Error&);
template float ForwardNamingRecords(Net<float>*);
template double ForwardNamingRecords(Net<double>*);

}  // namespace caffe
