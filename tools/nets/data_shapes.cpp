#include "tools/nets/data_shapes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/pair_lists.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net/support.hpp"
#include "framework/option_blocks.hpp"
#include "io/file.hpp"
#include "io/text/forks.hpp"
#include "io/text/lists.hpp"
#include "io/weights/blob_proto.hpp"
#include "tools/command_line.hpp"
#include "tools/nets/absent_files.hpp"
#include "tools/nets/fork_data.hpp"

DEFINE_string(shape, "",
              "BLOB=NxCxHxW[,BLOB=...]: the shapes of inputs, or of data that is absent");

namespace caffe {
namespace {

using ShapesByBlob = std::map<std::string, Shape>;

std::vector<std::string> TopsOfSources(const NetParameter& net) {
  std::vector<std::string> sources;
  for (const LayerParameter& layer : net.layer()) {
    if (layer.bottom().empty()) {
      sources.insert(sources.end(), layer.top().begin(), layer.top().end());
    }
  }
  return sources;
}

bool GivesMasks(const LayerParameter& layer) { return PairListOptions(layer).has_value(); }

// The database, list or folder that a data layer reads; nothing for any other layer.
std::optional<std::string> DataSourceOf(const LayerParameter& layer) {
  if (!IsKind(layer, LayerKind::kSource)) {
    return std::nullopt;
  }
  if (GivesMasks(layer)) {
    return PairListOptions(layer)->source();
  }
  const std::map<std::string, std::string> by_block = {
      {"data_param", layer.data_param().source()},
      {"detection_data_param", layer.detection_data_param().source()},
      {"hdf5_data_param", layer.hdf5_data_param().source()},
      {"image_data_param", layer.image_data_param().source()},
      {"window_data_param", layer.window_data_param().source()}};
  for (const auto& [block, source] : by_block) {
    if (ReadsBlock(layer.type(), block)) {
      return source;
    }
  }
  return std::nullopt;
}

// The Error that `action` throws, as a message about `layer`; or nothing.
template <typename Action>
std::string TroubleOf(const LayerParameter& layer, const Action& action) {
  try {
    InLayer(layer, action);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

// The first file that a list names, which its layer needs for its shapes. Empty if the layer has no
// list, or the list has a fault of its own.
std::string FirstListedFile(const LayerParameter& layer, const ListOrigin& origin) {
  std::string path;
  TroubleOf(layer, [&] {
    if (ReadsBlock(layer.type(), "hdf5_data_param")) {
      path = ReadPathList(origin.list).front();
    } else if (IsKind(layer, LayerKind::kImageListSource)) {
      path = ReadImageList(origin.list).front().path;
    } else if (GivesMasks(layer)) {
      path = ReadPairList(origin.list).front().image;
    }
  });
  return path;
}

std::vector<std::string> UnsupportedPartsOf(const LayerParameter& layer) {
  NetParameter alone;
  *alone.add_layer() = layer;
  return UnsupportedParts<float>(alone);
}

// Whether the layer would fail even with its files, which a stand-in must not hide.
bool HasFaultyOptions(const LayerParameter& layer) {
  const TransformationParameter& transform = layer.transform_param();
  return !UnsupportedPartsOf(layer).empty() || (transform.force_color() && transform.force_gray());
}

// Says which of a data layer's files is not there. Empty if it has them all: any other fault is
// left for building the net to report.
std::string TroubleWithData(const LayerParameter& layer) {
  const std::optional<std::string> source = DataSourceOf(layer);
  if (!source || HasFaultyOptions(layer)) {
    return "";
  }
  return TroubleOf(layer, [&] {
    const std::string& definition = layer.source_location().file();
    const std::string root = GivesMasks(layer) ? PairListOptions(layer)->root_folder()
                                               : layer.image_data_param().root_folder();
    const ListOrigin origin = {FindFile(*source, definition), root, definition};
    if (layer.transform_param().has_mean_file()) {
      FindFile(layer.transform_param().mean_file(), definition);
    }
    if (const std::string first = FirstListedFile(layer, origin); !first.empty()) {
      FindListedFile(first, origin);
    }
  });
}

// Says that the layer is a fork's data layer, which no plugin has brought. Empty for any other.
std::string TroubleWithFork(const LayerParameter& layer) {
  const std::vector<std::string> parts = UnsupportedPartsOf(layer);
  return ForkDataMark(layer).empty() || parts.empty() ? "" : parts[0];
}

int64_t BatchSizeOf(const LayerParameter& layer) {
  if (IsVideoData(layer)) {
    return VideoBatchSize(layer);
  }
  if (ReadsBlock(layer.type(), "detection_data_param")) {
    return layer.detection_data_param().batch_size();
  }
  if (IsKind(layer, LayerKind::kImageListSource)) {
    return layer.image_data_param().batch_size();
  }
  if (GivesMasks(layer)) {
    return PairListOptions(layer)->batch_size();
  }
  return std::max({layer.data_param().batch_size(), layer.hdf5_data_param().batch_size(),
                   layer.window_data_param().batch_size()});
}

// Images are taken to be in colour unless an option says otherwise.
std::optional<Shape> ImagesByOptions(const LayerParameter& layer) {
  const TransformationParameter& transform = layer.transform_param();
  const ImageDataParameter& files = layer.image_data_param();
  const SegmentationDataParameter pairs =
      PairListOptions(layer).value_or(SegmentationDataParameter());
  const DenseImageDataParameter& dense = layer.dense_image_data_param();
  const bool is_gray = transform.force_gray() || !files.is_color() || !dense.is_color();
  const int64_t channels = is_gray ? 1 : std::max(transform.mean_value_size(), 3);
  // SegNet's definitions give no size, but their Upsample layers are written for CamVid's.
  const Shape usual = layer.has_dense_image_data_param() ? Shape{360, 480} : Shape{0, 0};
  for (const Shape& size :
       {Shape{transform.crop_size(), transform.crop_size()},
        Shape{transform.crop_h(), transform.crop_w()},
        Shape{transform.resize_param().height(), transform.resize_param().width()},
        Shape{files.new_height(), files.new_width()},
        Shape{dense.crop_height(), dense.crop_width()},
        Shape{pairs.new_height(), pairs.new_width()}, usual}) {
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
    return IsVideoData(layer) ? ClipsByOptions(layer) : ImagesByOptions(layer);
  }
  if (top > 1 || BatchSizeOf(layer) == 0) {
    return std::nullopt;
  }
  if (GivesMasks(layer) && first.rank() == 4) {
    const int64_t factor = std::max(layer.dense_image_data_param().label_divide_factor(), 1U);
    return Shape{first[0], 1, first[2] / factor, first[3] / factor};
  }
  if (const std::optional<Shape> boxes = YoloLabels(layer, first[0])) {
    return boxes;
  }
  // A row for each box, of which each image is taken to have one.
  return IsKind(layer, LayerKind::kBoxSource) ? Shape{1, 1, first[0], 8} : Shape{first[0]};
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
        shape, "{} To do without it, give the shape of \"{}\", as in --shape={}={}xCxHxW.",
        trouble.empty() ? Describe(*layer) + ": --shape takes the place of its data." : trouble,
        blob, blob, std::max<int64_t>(BatchSizeOf(*layer), 1));
    input.add_shape()->mutable_dim()->Add(shape->begin(), shape->end());
    assumed.push_back(fmt::format("\"{}\" to be {}", blob, *shape));
    first = top == 0 ? *shape : first;
  }
  LOG_IF(WARNING, !trouble.empty()) << ForTerminal(
      fmt::format("{} Taking {}; --shape gives others.", trouble, fmt::join(assumed, " and ")));
  layer->set_type("Input");
  layer->clear_transform_param();
  layer->mutable_source_location()->clear_option();
  *layer->mutable_input_param() = input;
}

}  // namespace

ShapesByBlob ShapesOfFlag(const std::vector<std::string>& sources) {
  ShapesByBlob shapes;
  for (const std::string& entry : SplitAroundNames(FLAGS_shape, sources)) {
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

void ReplaceDataWithInputs(NetParameter* net) {
  const ShapesByBlob given = ShapesOfFlag(TopsOfSources(*net));
  for (LayerParameter& layer : *net->mutable_layer()) {
    DropMissingFileOptions(&layer);
    if (!layer.bottom().empty()) {
      continue;
    }
    const bool named = std::any_of(layer.top().begin(), layer.top().end(),
                                   [&](const std::string& top) { return given.count(top) > 0; });
    // Of these two, at most one says anything.
    const std::string trouble = named ? "" : TroubleWithFork(layer) + TroubleWithData(layer);
    if (named || !trouble.empty()) {
      TurnIntoInput(given, trouble, &layer);
    }
  }
}

NetParameter WithoutAbsentData(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    const std::string trouble = TroubleWithData(layer);
    if (!trouble.empty() && !TroubleOf(layer, [&] { TurnIntoInput({}, "", &layer); }).empty()) {
      throw Error(trouble);
    }
  }
  return net;
}

}  // namespace caffe
