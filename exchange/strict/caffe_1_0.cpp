#include "exchange/strict/caffe_1_0.hpp"

#include <set>
#include <vector>

#include "base/check.hpp"
#include "exchange/layer_options.hpp"
#include "framework/option_blocks.hpp"

namespace caffe::strict {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The schema numbers from here on whatever is not BVLC's.
constexpr int kFirstLaterNumber = 1000;

bool IsLater(const Message& message, const FieldDescriptor* field) {
  static const std::set<std::string> kAddedByBvlc = {"clip_param", "round_mode", "swish_param"};
  const bool later_choice =
      field->enum_type() != nullptr && !field->is_repeated() &&
      message.GetReflection()->GetEnumValue(message, field) >= kFirstLaterNumber;
  return field->number() >= kFirstLaterNumber || later_choice ||
         kAddedByBvlc.count(field->name()) > 0;
}

bool IsHarmless(const Message& message, const FieldDescriptor* field) {
  static const std::set<std::string> kChangeNoResult = {"backward_math",
                                                        "backward_type",
                                                        "cache",
                                                        "conv_algorithm",
                                                        "conv_algos_override",
                                                        "cudnn_convolution_algo_seeker",
                                                        "debug",
                                                        "engine",
                                                        "dtype",
                                                        "cudnn_math_override",
                                                        "forward_math",
                                                        "forward_type",
                                                        "parser_threads",
                                                        "precache",
                                                        "input_quantization",
                                                        "source_location",
                                                        "threads",
                                                        "use_gpu_transform",
                                                        "required_shape",
                                                        "original_name"};
  return kChangeNoResult.count(field->name()) > 0 || RestatesDefault(message, field);
}

// But for the blocks of options that `later_type` reads.
void DropLaterFieldsOf(Message* message, const std::string& later_type = "") {
  const google::protobuf::Reflection& reflection = *message->GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(*message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (!later_type.empty() && ReadsBlock(later_type, field->name())) {
      continue;
    }
    if (IsLater(*message, field)) {
      DOPPIO_REQUIRE(IsHarmless(*message, field), "Caffe 1.0 has no equivalent of its {}.",
                     field->name());
      reflection.ClearField(message, field);
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      DropLaterFieldsOf(reflection.MutableMessage(message, field));
    }
  }
}

}  // namespace

bool IsCaffeLayerType(const std::string& type) {
  static const std::set<std::string> kTypes = {"AbsVal",
                                               "Accuracy",
                                               "ArgMax",
                                               "BatchNorm",
                                               "BatchReindex",
                                               "Bias",
                                               "BNLL",
                                               "Concat",
                                               "ContrastiveLoss",
                                               "Convolution",
                                               "Crop",
                                               "Data",
                                               "Deconvolution",
                                               "Dropout",
                                               "DummyData",
                                               "Eltwise",
                                               "ELU",
                                               "Embed",
                                               "EuclideanLoss",
                                               "Exp",
                                               "Filter",
                                               "Flatten",
                                               "HDF5Data",
                                               "HDF5Output",
                                               "HingeLoss",
                                               "Im2col",
                                               "ImageData",
                                               "InfogainLoss",
                                               "InnerProduct",
                                               "Input",
                                               "Log",
                                               "LRN",
                                               "LSTM",
                                               "LSTMUnit",
                                               "MemoryData",
                                               "MultinomialLogisticLoss",
                                               "MVN",
                                               "Parameter",
                                               "Pooling",
                                               "Power",
                                               "PReLU",
                                               "Python",
                                               "Reduction",
                                               "ReLU",
                                               "Reshape",
                                               "RNN",
                                               "Scale",
                                               "Sigmoid",
                                               "SigmoidCrossEntropyLoss",
                                               "Silence",
                                               "Slice",
                                               "Softmax",
                                               "SoftmaxWithLoss",
                                               "Split",
                                               "SPP",
                                               "TanH",
                                               "Threshold",
                                               "Tile",
                                               "WindowData"};
  return kTypes.count(type) > 0;
}

void DropLaterFields(LayerParameter* layer) {
  DropLaterFieldsOf(layer, IsCaffeLayerType(layer->type()) ? "" : layer->type());
  auto& specs = *layer->mutable_param();
  for (ParamSpec& spec : specs) {
    DropLaterFieldsOf(&spec);
  }
  while (!specs.empty() && specs.rbegin()->ByteSizeLong() == 0) {
    specs.RemoveLast();
  }
}

}  // namespace caffe::strict
