#include "solvers/bad_record.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "base/check.hpp"
#include "framework/graph/describe.hpp"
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
    const std::string_view type = writer.type();
    if (type == "Split" || type == "Reshape" || type == "Flatten") {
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

// Kernels say "the label at position 3 is 10", of their layer's second bottom or its only one.
template <typename Dtype>
string RecordAtFault(const Net<Dtype>& net, const string& message) {
  constexpr std::string_view kMark = " at position ";
  const size_t mark = message.find(kMark);
  for (size_t layer = 0; layer < net.layers().size() && mark != string::npos; ++layer) {
    const vector<int>& bottoms = net.bottom_ids(layer);
    if (!bottoms.empty() && message.rfind(Describe(net.layers()[layer]->layer_param()), 0) == 0) {
      return RecordBehind(net, layer, bottoms[bottoms.size() > 1 ? 1 : 0],
                          std::atoll(message.c_str() + mark + kMark.size()));
    }
  }
  return "";
}

Error FromRecord(const Error& error, const string& record) {
  return Error(fmt::format("{} It comes from {}.", error.what(), record));
}

}  // namespace

template <typename Dtype>
Error WithRecord(const Net<Dtype>& net, const Error& error) {
  const string record = RecordAtFault(net, error.what());
  return record.empty() ? error : FromRecord(error, record);
}

template <typename Dtype>
Dtype ForwardNamingRecords(Net<Dtype>* net) {
  try {
    return net->ForwardFrom(0);
  } catch (const Error& error) {
    if (const string record = RecordAtFault(*net, error.what()); !record.empty()) {
      throw FromRecord(error, record);
    }
    throw;  // It keeps its type.
  }
}

template Error WithRecord(const Net<float>&, const Error&);
template Error WithRecord(const Net<double>&, const Error&);
template float ForwardNamingRecords(Net<float>*);
template double ForwardNamingRecords(Net<double>*);

}  // namespace caffe
