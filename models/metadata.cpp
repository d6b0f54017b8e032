#include "models/metadata.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "data/transformation.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/layer_kinds.hpp"
#include "io/prototxt.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/weights.hpp"
#include "solvers/preprocessing.hpp"

namespace caffe {
namespace {

// A blob that a layer with no bottoms may fill with images.
struct ImageInput {
  const LayerParameter* layer;
  string blob;
  Shape declared;  // With no axes if it is not known.
};

vector<ImageInput> ImageInputsOf(const NetParameter& net) {
  vector<ImageInput> inputs;
  for (const LayerParameter& layer : net.layer()) {
    const int tops = IsKind(layer, LayerKind::kInput) ? layer.top_size()
                     : PreparesImages(layer)          ? 1
                                                      : 0;
    const auto& shapes = layer.input_param().shape();
    for (int i = 0; i < tops; ++i) {
      const Shape shape = shapes.empty() ? Shape() : ShapeOf(shapes[i < shapes.size() ? i : 0]);
      if (shape.rank() == 0 || HoldsImages(shape)) {
        inputs.push_back({&layer, layer.top(i), shape});
      }
    }
  }
  return inputs;
}

// Of several, the one that the state includes, or else one that tests. Null if there is none.
const LayerParameter* DataLayerOf(const NetParameter& definition, const string& blob) {
  const LayerParameter* found = nullptr;
  for (const LayerParameter& layer : definition.layer()) {
    if (IsKind(layer, LayerKind::kInput) || !PreparesImages(layer) || layer.top(0) != blob) {
      continue;
    }
    if (IsIncluded(layer, definition.state())) {
      return &layer;
    }
    const bool tests = std::any_of(layer.include().begin(), layer.include().end(),
                                   [](const NetStateRule& rule) { return rule.phase() == TEST; });
    found = found == nullptr || tests ? &layer : found;
  }
  return found;
}

// On an Input layer, a crop or a resize_shorter ends in the declared size.
Preprocessing PreprocessingOfInput(const LayerParameter& layer, const Shape& declared) {
  InLayer(layer, [&] {
    const Transformation checked(layer.transform_param(), TEST, ElementType::kFloat32,
                                 layer.source_location().file());
  });
  Preprocessing preprocessing = PreprocessingOf(layer);
  TransformationParameter& transform = *preprocessing.mutable_transform_param();
  if (declared.rank() > 0 && (transform.crop_h() > 0 || transform.resize_shorter() > 0)) {
    transform.set_crop_h(declared[2]);
    transform.set_crop_w(declared[3]);
  }
  return preprocessing;
}

bool HasOtherResizeOrCrop(const Preprocessing& own, const Preprocessing& base) {
  const TransformationParameter& a = own.transform_param();
  const TransformationParameter& b = base.transform_param();
  return own.has_new_height() || a.has_resize_param() ||
         (a.resize_shorter() > 0 && a.resize_shorter() != b.resize_shorter()) ||
         (a.crop_h() > 0 && (a.crop_h() != b.crop_h() || a.crop_w() != b.crop_w()));
}

// `base` with the mean, the scale and the colours of `own`. It keeps its resize and its crop unless
// `own` has others, as a transform_param cannot say all that a data layer does.
Preprocessing Overruled(Preprocessing base, Preprocessing own) {
  TransformationParameter& transform = *base.mutable_transform_param();
  if (own.transform_param().has_mean_file() && base.has_mean()) {  // The file is absent.
    own.mutable_mean()->Swap(base.mutable_mean());
  }
  if (HasOtherResizeOrCrop(own, base)) {
    return own;
  }
  base.clear_mean();
  transform.clear_mean_file();
  transform.clear_mean_value();
  transform.clear_std_value();
  transform.clear_scale();
  transform.clear_rgb();
  base.MergeFrom(own);
  return base;
}

// For a deploy net that has its own names for all of its several inputs.
Preprocessing OneForAllInputs(const google::protobuf::RepeatedPtrField<Preprocessing>& stored) {
  for (Preprocessing each : stored) {
    each.set_blob(stored[0].blob());
    DOPPIO_REQUIRE(
        each.SerializeAsString() == stored[0].SerializeAsString(),
        "the weights keep different preprocessing for their inputs, and the net has none "
        "of those, such as \"{}\". Give its inputs the names of training, or each a "
        "transform_param.",
        stored[0].blob());
  }
  return stored[0];
}

}  // namespace

void TakeStoredMetadata(const vector<string>& weight_files, NetParameter* net) {
  for (const string& file : weight_files) {
    NetParameter stored = HasRegisteredNetFormat(file) ? ReadNet(file) : ReadMetadata(file);
    if (!stored.class_name().empty()) {
      net->mutable_class_name()->Swap(stored.mutable_class_name());
    }
    if (!stored.preprocessing().empty()) {
      net->mutable_preprocessing()->Swap(stored.mutable_preprocessing());
    }
  }
}

NetParameter FilteredWithMetadata(NetParameter definition, const vector<string>& weight_files) {
  NetParameter sources;  // Of every state.
  *sources.mutable_state() = definition.state();
  for (const LayerParameter& layer : definition.layer()) {
    if (PreparesImages(layer)) {
      *sources.add_layer() = layer;
    }
  }
  NetParameter net = FilterByState(std::move(definition));
  TakeStoredMetadata(weight_files, &net);
  const auto stored = std::exchange(*net.mutable_preprocessing(), {});
  const vector<ImageInput> inputs = ImageInputsOf(net);
  const bool are_renamed =
      inputs.size() > 1 && !stored.empty() &&
      std::none_of(inputs.begin(), inputs.end(), [&](const ImageInput& input) {
        return !IsKind(*input.layer, LayerKind::kInput) || input.layer->has_transform_param() ||
               std::any_of(stored.begin(), stored.end(),
                           [&](const Preprocessing& each) { return each.blob() == input.blob; });
      });
  for (const auto& [layer, blob, declared] : inputs) {
    Preprocessing found = are_renamed ? OneForAllInputs(stored) : Preprocessing();
    for (const Preprocessing& each : stored) {
      // A deploy net may have another name for its one input.
      if (each.blob() == blob || (inputs.size() == 1 && !found.has_blob())) {
        found = each;
      }
    }
    const LayerParameter* const data_layer = DataLayerOf(sources, blob);
    if (data_layer != nullptr && (!found.has_blob() || IsIncluded(*data_layer, net.state()))) {
      found = Overruled(found, PreprocessingOf(*data_layer));
    }
    // An input that has nothing else follows the first.
    const LayerParameter& input =
        layer->has_transform_param() || found.has_blob() ? *layer : *inputs[0].layer;
    if (IsKind(input, LayerKind::kInput) && input.has_transform_param()) {
      found = Overruled(found, PreprocessingOfInput(input, declared));
    }
    if (found.has_blob()) {
      found.set_blob(blob);
      *net.add_preprocessing() = std::move(found);
    }
  }
  return net;
}

}  // namespace caffe
