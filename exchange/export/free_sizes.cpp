#include "exchange/export/free_sizes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "exchange/export/graph_writer.hpp"

namespace caffe::to_onnx {
namespace {

// Axes of inputs that change together, by blob.
using InputAxes = std::map<int, int>;

// Keeps a batch divisible by 2 and by 3, for layers that slice it evenly.
constexpr int64_t kTrialGrowth = 6;

// The inputs whose axis `axis` is `size` long.
InputAxes InputsOfSize(const Net<float>& net, int axis, int64_t size) {
  InputAxes found;
  for (const int id : net.input_blob_indices()) {
    const Shape& shape = net.blobs()[id]->dims();
    if (axis < shape.rank() && shape[axis] == size) {
      found[id] = axis;
    }
  }
  return found;
}

// The steps and streams of the first recurrent layer; no axes if there is none.
Shape SequenceShape(const Net<float>& net) {
  for (size_t i = 0; i < net.layers().size(); ++i) {
    const std::string& type = net.layers()[i]->layer_param().type();
    if (type == "LSTM" || type == "RNN") {
      return net.bottom_vecs()[i][1]->dims();
    }
  }
  return {};
}

void GrowInputs(const InputAxes& axes, int64_t growth, Net<float>* net) {
  for (const auto& [id, axis] : axes) {
    Blob<float>& input = *net->blobs()[id];
    input.Resize(input.dims().With(axis, input.dims()[axis] + growth));
  }
}

std::vector<Shape> BlobShapes(const Net<float>& net) {
  std::vector<Shape> shapes;
  for (const auto& blob : net.blobs()) {
    shapes.push_back(blob->dims());
  }
  return shapes;
}

// Frees the sizes that follow `axes`, unless a layer needs those as they are.
bool TryToFree(const InputAxes& axes, const std::string& name, Net<float>* net, FreeSizes* sizes) {
  if (axes.empty()) {
    return false;
  }
  const std::vector<Shape> before = BlobShapes(*net);
  const int64_t size = before[axes.begin()->first][axes.begin()->second];
  std::vector<Shape> after;
  try {
    GrowInputs(axes, kTrialGrowth, net);
    net->Reshape();
    after = BlobShapes(*net);
  } catch (const Error&) {
    after.clear();
  }
  GrowInputs(axes, -kTrialGrowth, net);
  net->Reshape();
  for (size_t id = 0; id < after.size(); ++id) {
    for (int axis = 0; axis < before[id].rank(); ++axis) {
      if (after[id][axis] != before[id][axis]) {
        sizes->shapes[id][axis] = kFree;
      }
      if (before[id][axis] == size && after[id][axis] == size + kTrialGrowth) {
        sizes->names[{id, axis}] = name;
      }
    }
  }
  return !after.empty();
}

void FreeBatch(Net<float>* net, FreeSizes* sizes) {
  const Shape sequence = SequenceShape(*net);
  if (sequence.rank() == 2) {
    // A static input has the streams first, and all other inputs have them second.
    InputAxes streams = InputsOfSize(*net, 1, sequence[1]);
    streams.merge(InputsOfSize(*net, 0, sequence[1]));
    TryToFree(streams, "batch", net, sizes);
    TryToFree(InputsOfSize(*net, 0, sequence[0]), "steps", net, sizes);
  } else if (net->num_inputs() > 0 && net->input_blobs()[0]->num_axes() > 0) {
    const InputAxes alike = InputsOfSize(*net, 0, net->input_blobs()[0]->shape(0));
    if (!TryToFree(alike, "batch", net, sizes) && alike.size() > 1) {
      TryToFree({*alike.begin()}, "batch", net, sizes);
    }
  }
}

// The items that Filter lets through, in every blob after it, and the rows of DetectionOutput.
void FreeDataDependent(const Net<float>& net, FreeSizes* sizes) {
  std::vector<bool> filtered(net.blobs().size());
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const std::string& type = net.layers()[layer]->layer_param().type();
    const std::vector<int>& bottoms = net.bottom_ids(layer);
    const bool follows_filter =
        std::any_of(bottoms.begin(), bottoms.end(), [&](int id) { return filtered[id]; });
    for (const int top : net.top_ids(layer)) {
      filtered[top] = (type == "Filter" || follows_filter) && sizes->shapes[top].rank() > 0;
      if (filtered[top]) {
        sizes->shapes[top][0] = kFree;
        sizes->names.erase({top, 0});
      } else if (type == "DetectionOutput") {
        sizes->shapes[top][2] = kFree;
      }
    }
  }
}

}  // namespace

FreeSizes FindFreeSizes(Net<float>* net, bool free_batch) {
  FreeSizes sizes = {BlobShapes(*net), {}};
  if (free_batch) {
    FreeBatch(net, &sizes);
  }
  FreeDataDependent(*net, &sizes);
  return sizes;
}

}  // namespace caffe::to_onnx
