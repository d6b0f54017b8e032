#include "tools/data_shapes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/graph/describe.hpp"
#include "framework/net.hpp"
#include "io/blob_proto.hpp"
#include "tools/command_line.hpp"

DEFINE_string(shape, "",
              "BLOB=NxCxHxW[,BLOB=...]: the shapes of inputs, or of data that is absent");

namespace caffe {
namespace {

using ShapesByBlob = std::map<std::string, Shape>;

ShapesByBlob GivenShapes(const NetParameter& net) {
  std::vector<std::string> sources;
  for (const LayerParameter& layer : net.layer()) {
    if (layer.bottom().empty()) {
      sources.insert(sources.end(), layer.top().begin(), layer.top().end());
    }
  }
  ShapesByBlob shapes;
  for (const std::string& entry : SplitList(FLAGS_shape)) {
    const size_t sign = entry.rfind('=');
    const std::string blob = entry.substr(0, sign);
    const std::vector<int64_t> sizes = ParseSizes(entry.substr(sign + 1));
    DOPPIO_REQUIRE(sign != std::string::npos && !sizes.empty(),
                   "--shape takes a blob and its sizes, as in data=1x3x224x224; not \"{}\".",
                   entry);
    DOPPIO_REQUIRE(std::count(sources.begin(), sources.end(), blob) > 0,
                   "--shape names \"{}\", but the net's inputs and data are \"{}\".", blob,
                   fmt::join(sources, "\", \""));
    shapes[blob] = Shape(sizes.begin(), sizes.end());
  }
  return shapes;
}

// What a data layer says of a file that is not there. Empty if it finds them all: any other fault
// is left for building the net to report.
std::string TroubleWithData(const LayerParameter& layer, const NetState& state) {
  static const std::set<std::string> kReaders = {"AnnotatedData", "Data", "HDF5Data", "ImageData",
                                                 "WindowData"};
  if (kReaders.count(layer.type()) == 0) {
    return "";
  }
  NetParameter alone;
  *alone.mutable_state() = state;
  *alone.add_layer() = layer;
  try {
    const Net<float> net(alone);
    return "";
  } catch (const Error& error) {
    const std::string message = error.what();
    const bool absent = message.find("cannot find \"") != std::string::npos ||
                        message.find("the path of a file is empty") != std::string::npos;
    return absent ? message : "";
  }
}

int64_t BatchSizeOf(const LayerParameter& layer) {
  if (layer.type() == "ImageData") {
    return layer.image_data_param().batch_size();
  }
  return std::max({layer.data_param().batch_size(), layer.hdf5_data_param().batch_size(),
                   layer.window_data_param().batch_size()});
}

// Pictures are taken to be in colour unless an option says otherwise.
std::optional<Shape> ImagesByOptions(const LayerParameter& layer) {
  const TransformationParameter& transform = layer.transform_param();
  const ImageDataParameter& files = layer.image_data_param();
  const int64_t channels =
      transform.force_gray() || !files.is_color() ? 1 : std::max(transform.mean_value_size(), 3);
  for (const Shape& size :
       {Shape{transform.crop_size(), transform.crop_size()},
        Shape{transform.crop_h(), transform.crop_w()},
        Shape{transform.resize_param().height(), transform.resize_param().width()},
        Shape{files.new_height(), files.new_width()}}) {
    if (size[0] > 0 && size[1] > 0 && BatchSizeOf(layer) > 0) {
      return Shape{BatchSizeOf(layer), channels}.Append(size);
    }
  }
  return std::nullopt;
}

// `first` is the shape of the first top, once that is known.
std::optional<Shape> ShapeByOptions(const LayerParameter& layer, int top, const Shape& first) {
  const auto& declared = layer.input_param().shape();
  if (!declared.empty()) {
    return ShapeOf(declared[std::min(top, declared.size() - 1)]);
  }
  if (top == 0) {
    return ImagesByOptions(layer);
  }
  if (top > 1 || BatchSizeOf(layer) == 0) {
    return std::nullopt;
  }
  // A row for each box, of which each picture is taken to have one.
  return layer.type() == "AnnotatedData" ? Shape{1, 1, first[0], 8} : Shape{first[0]};
}

void TurnIntoInput(const ShapesByBlob& given, const std::string& trouble, LayerParameter* layer) {
  InputParameter input = layer->input_param();
  input.clear_shape();
  std::vector<std::string> assumed;
  Shape first;
  for (int top = 0; top < layer->top_size(); ++top) {
    const std::string& blob = layer->top(top);
    const std::optional<Shape> shape =
        given.count(blob) > 0 ? given.at(blob) : ShapeByOptions(*layer, top, first);
    DOPPIO_REQUIRE(
        shape, "{} To do without it, give the shape of \"{}\", as in --shape={}={}x3x32x32.",
        trouble.empty() ? Describe(*layer) + ": --shape takes the place of its data." : trouble,
        blob, blob, std::max<int64_t>(BatchSizeOf(*layer), 1));
    input.add_shape()->mutable_dim()->Add(shape->begin(), shape->end());
    assumed.push_back(fmt::format("\"{}\" to be {}", blob, *shape));
    first = top == 0 ? *shape : first;
  }
  LOG_IF(WARNING, !trouble.empty())
      << fmt::format("{} Taking {}; --shape gives others.", trouble, fmt::join(assumed, " and "));
  layer->set_type("Input");
  layer->clear_transform_param();
  *layer->mutable_input_param() = input;
}

}  // namespace

void StandInForData(NetParameter* net) {
  const ShapesByBlob given = GivenShapes(*net);
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (!layer.bottom().empty()) {
      continue;
    }
    const bool named = std::any_of(layer.top().begin(), layer.top().end(),
                                   [&](const std::string& top) { return given.count(top) > 0; });
    const std::string trouble = named ? "" : TroubleWithData(layer, net->state());
    if (named || !trouble.empty()) {
      TurnIntoInput(given, trouble, &layer);
    }
  }
}

}  // namespace caffe
