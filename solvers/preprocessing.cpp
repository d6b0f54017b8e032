#include "solvers/preprocessing.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "data/database_source.hpp"
#include "data/transformation.hpp"
#include "framework/definition/pair_lists.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

constexpr int kSampledRecords = 16;

void SetResize(int64_t height, int64_t width, Preprocessing* preprocessing) {
  preprocessing->set_new_height(height);
  preprocessing->set_new_width(width);
}

// Without what is random, and so without anything that only training does.
TransformationParameter AsInTesting(TransformationParameter param) {
  if (param.has_random_resized_crop()) {
    param.set_resize_shorter(std::max(param.resize_shorter(), param.crop_size()));
  }
  if (param.crop_size() > 0) {
    param.set_crop_h(param.crop_size());
    param.set_crop_w(param.crop_size());
  }
  if (param.resize_param().interp_mode_size() > 1) {
    param.mutable_resize_param()->clear_interp_mode();
  }
  param.clear_crop_size();
  param.clear_mirror();
  param.clear_random_resized_crop();
  param.clear_color_jitter();
  param.clear_random_erasing();
  param.clear_distort_param();
  param.clear_expand_param();
  param.clear_emit_constraint();
  return param;
}

void TakeInMeanFile(const string& definition, Preprocessing* preprocessing) {
  TransformationParameter only_mean;
  only_mean.set_mean_file(preprocessing->transform_param().mean_file());
  try {
    const Transformation transformation(only_mean, TEST, ElementType::kFloat32, definition);
    ToBlobProto(transformation.mean(), Tensor(), preprocessing->mutable_mean());
    preprocessing->mutable_transform_param()->clear_mean_file();
  } catch (const Error&) {
    return;  // Whoever needs the mean reports it.
  }
}

// The heights and widths of a database's first records. Whoever needs the records reports those
// that cannot be read, or a database that is absent.
vector<Shape> SampledSizes(const LayerParameter& layer) {
  std::optional<DatabaseSource> source;
  try {
    source.emplace(layer.data_param(), layer.source_location().file(), ColorMode::kUnchanged,
                   Random(0));
  } catch (const Error&) {
    return {};
  }
  vector<Shape> sizes;
  for (int record = 0; record < kSampledRecords; ++record) {
    try {
      sizes.push_back(source->Peek(record).decode()[0].shape().Sub(1));
    } catch (const Error&) {
      continue;
    }
  }
  return sizes;
}

void TakeInRecordSize(const LayerParameter& layer, Preprocessing* preprocessing) {
  const vector<Shape> sizes = SampledSizes(layer);
  if (sizes.empty()) {
    return;
  }
  const Shape& first = sizes[0];
  if (std::all_of(sizes.begin(), sizes.end(), [&](const Shape& size) { return size == first; })) {
    SetResize(first[0], first[1], preprocessing);
    return;
  }
  SetResize(0, 0, preprocessing);
  const int64_t shorter = std::min(first[0], first[1]);
  const bool share_shorter = std::all_of(sizes.begin(), sizes.end(), [&](const Shape& size) {
    return std::min(size[0], size[1]) == shorter;
  });
  if (share_shorter && preprocessing->transform_param().resize_shorter() == 0) {
    preprocessing->mutable_transform_param()->set_resize_shorter(shorter);
    preprocessing->set_antialias(false);  // As the converters resize.
  }
}

template <typename Dtype>
vector<Preprocessing> PreprocessingOfNet(const Net<Dtype>& net) {
  const bool flattens = std::any_of(
      net.layers().begin(), net.layers().end(),
      [](const auto& layer) { return IsKind(layer->layer_param(), LayerKind::kFullyConnected); });
  vector<Preprocessing> inputs;
  for (size_t i = 0; i < net.layers().size(); ++i) {
    const LayerParameter& layer = net.layers()[i]->layer_param();
    if (!PreparesImages(layer) || !HoldsImages(net.top_vecs()[i][0]->dims())) {
      continue;
    }
    Preprocessing& input = inputs.emplace_back(PreprocessingOf(layer));
    const Shape& batch = net.top_vecs()[i][0]->dims();
    // A net that can take images of any size is tested on each at its own.
    if (IsKind(layer, LayerKind::kImageListSource) && !input.has_new_height() && batch[0] == 1 &&
        !flattens) {
      SetResize(0, 0, &input);
    }
  }
  return inputs;
}

}  // namespace

bool HoldsImages(const Shape& shape) {
  return shape.rank() == 4 && (shape[1] == 1 || shape[1] == 3) && shape.count(2) > 0;
}

// Not MemoryData, which applies its transform_param to datums and never to arrays.
bool PreparesImages(const LayerParameter& layer) {
  const bool takes_data = IsKind(layer, LayerKind::kSource) || IsKind(layer, LayerKind::kInput);
  return layer.top_size() > 0 &&
         (IsKind(layer, LayerKind::kImageSource) || (takes_data && layer.has_transform_param()));
}

Preprocessing PreprocessingOf(const LayerParameter& layer) {
  Preprocessing preprocessing;
  preprocessing.set_blob(layer.top(0));
  TransformationParameter& transform = *preprocessing.mutable_transform_param();
  transform = AsInTesting(layer.transform_param());
  if (transform.has_mean_file()) {
    TakeInMeanFile(layer.source_location().file(), &preprocessing);
  }
  const ImageDataParameter& files = layer.image_data_param();
  const bool sets_size = transform.crop_h() > 0 || transform.resize_shorter() > 0;
  if (IsKind(layer, LayerKind::kDatumSource)) {
    TakeInRecordSize(layer, &preprocessing);
  } else if (ReadsBlock(layer.type(), "window_data_param")) {
    SetResize(transform.crop_h(), transform.crop_w(), &preprocessing);
    transform.set_scale(layer.window_data_param().scale());
  } else if (const auto pairs = PairListOptions(layer)) {
    SetResize(pairs->new_height(), pairs->new_width(), &preprocessing);
    preprocessing.set_antialias(layer.has_segmentation_data_param());
  } else if (IsKind(layer, LayerKind::kImageListSource) && (files.new_height() > 0 || sets_size)) {
    SetResize(files.new_height(), files.new_width(), &preprocessing);
  }
  return preprocessing;
}

template <typename Dtype>
void RecordPreprocessing(Net<Dtype>* train_net, const vector<shared_ptr<Net<Dtype>>>& test_nets) {
  vector<Net<Dtype>*> nets;
  for (const auto& test_net : test_nets) {
    nets.push_back(test_net.get());
  }
  nets.push_back(train_net);
  vector<Preprocessing> inputs;
  for (size_t i = 0; i < nets.size() && inputs.empty(); ++i) {
    inputs = PreprocessingOfNet(*nets[i]);
  }
  for (Net<Dtype>* net : nets) {
    net->set_preprocessing(inputs);
  }
}

template void RecordPreprocessing(Net<float>*, const vector<shared_ptr<Net<float>>>&);
template void RecordPreprocessing(Net<double>*, const vector<shared_ptr<Net<double>>>&);

}  // namespace caffe
