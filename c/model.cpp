#include "c/model.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "c/tensors.hpp"
#include "framework/net/weight_files.hpp"
#include "framework/packed_weights.hpp"
#include "io/prototxt.hpp"

namespace caffe::c {
namespace {

// Leaves `whole` as it was, and copies no weight.
NetParameter WithoutWeights(NetParameter* whole) {
  vector<google::protobuf::RepeatedPtrField<BlobProto>> weights(whole->layer_size());
  const auto swap_weights = [&] {
    for (int i = 0; i < whole->layer_size(); ++i) {
      whole->mutable_layer(i)->mutable_blobs()->Swap(&weights[i]);
    }
  };
  swap_weights();
  NetParameter definition = *whole;
  swap_weights();
  for (LayerParameter& layer : *definition.mutable_layer()) {
    layer.clear_input_quantization();
  }
  return definition;
}

bool ComesFromOnnx(const NetParameter& net) {
  return net.layer_size() > 0 && HasRegisteredNetFormat(net.layer(0).source_location().file());
}

// `kind` is "input" or "output".
string ChooseName(const char* name, const vector<string>& names, const char* kind) {
  DOPPIO_REQUIRE(name != nullptr || names.size() == 1,
                 "the name is NULL, but the model has {}. Give one of {}.",
                 Counted(names.size(), kind), fmt::join(names, ", "));
  DOPPIO_REQUIRE(name == nullptr || std::count(names.begin(), names.end(), name) > 0,
                 "the model has no {} \"{}\". It has {}.", kind, name,
                 names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  return name == nullptr ? names[0] : name;
}

}  // namespace

Model::Model(NetParameter whole)
    : definition_(WithoutWeights(&whole)),
      ranks_are_fixed_(ComesFromOnnx(definition_)),
      net_(std::move(whole)) {
  for (const string& name : net_.blob_names()) {
    declared_[name] = Placeholder(net_.blob(name).dims(), net_.blob(name).type());
  }
  for (const int blob : net_.input_blob_indices()) {
    input_names_.push_back(net_.blob_names()[blob]);
  }
  vector<string> outputs;
  for (const int blob : net_.output_blob_indices()) {
    outputs.push_back(net_.blob_names()[blob]);
  }
  DOPPIO_REQUIRE(!outputs.empty(), "the model has no outputs.");
  SelectOutputs(outputs);
  for (const auto& layer : net_.layers()) {
    for (size_t i = 0; i < layer->blobs().size(); ++i) {
      const string name = fmt::format("{}.{}", layer->layer_param().name(), i);
      if (weights_.emplace(name, layer->blobs()[i].get()).second) {
        weight_names_.push_back(name);
      }
    }
  }
}

bool Model::is_int8() const {
  return std::any_of(net_.params().begin(), net_.params().end(), [](const auto& weight) {
    return PackedInputRounding(weight->data().get(), weight->dims()).type == ElementType::kUint8;
  });
}

vector<string> Model::LoadWeights(const string& path) {
  LoadReport report = LoadWeightFiles<float>({path}, {&net_});
  DOPPIO_REQUIRE(!report.loaded.empty() || weights_.empty(),
                 "{} has no weights for any of the model's layers.", path);
  return std::move(report.fresh);
}

const Tensor& Model::Input(const char* name) const {
  const string input = ChooseName(name, input_names_, "input");
  return (inputs_.count(input) > 0 ? inputs_ : declared_).at(input);
}

const Tensor& Model::Output(const char* name) const {
  vector<string> names;
  for (const string* output : output_names_) {
    names.push_back(*output);
  }
  return (outputs_.empty() ? declared_ : outputs_).at(ChooseName(name, names, "output"));
}

void Model::SetInput(const char* name, const Tensor& value) {
  const string input = ChooseName(name, input_names_, "input");
  const Tensor& declared = declared_.at(input);
  inputs_[input] = At(fmt::format("the input \"{}\"", input), [&] {
    DOPPIO_REQUIRE(!ranks_are_fixed_ || value.rank() == declared.rank(),
                   "it is given {}, but has {} axes, as in {}.", value.shape(), declared.rank(),
                   declared.shape());
    return Converted(value, declared.type());
  });
}

void Model::SelectOutputs(const vector<string>& names) {
  DOPPIO_REQUIRE(!names.empty(), "the list of outputs is empty.");
  net_.KeepOnly(names, Net<float>::kForwardOnly);
  outputs_.clear();
  output_names_.clear();
  for (const string& name : names) {
    output_names_.push_back(&declared_.find(name)->first);
  }
}

void Model::Feed(Net<float>* net) const {
  for (const string& name : input_names_) {
    DOPPIO_REQUIRE(inputs_.count(name) > 0,
                   "the input \"{}\" has no value. Call doppio_model_set_input first.", name);
    if (net->has_blob(name)) {
      net->set_tensor(name, inputs_.at(name));
    }
  }
}

void Model::Run() {
  outputs_.clear();
  Feed(&net_);
  net_.Forward();
  map<string, Tensor> outputs;
  for (const string* name : output_names_) {
    outputs[*name] = net_.tensor(*name);
  }
  outputs_ = std::move(outputs);
}

Blob<float>& Model::WeightBlob(const string& name) const {
  const auto found = weights_.find(name);
  DOPPIO_REQUIRE(found != weights_.end(), "the model has no weight \"{}\".{}", name,
                 DidYouMean(name, weight_names_));
  return *found->second;
}

const Tensor& Model::Weight(const string& name) {
  const Blob<float>& weight = WeightBlob(name);
  return lent_weights_[name] = weight.tensor().Clone();
}

void Model::SetWeight(const string& name, const Tensor& value) {
  Blob<float>& weight = WeightBlob(name);
  At(fmt::format("the weight \"{}\"", name), [&] {
    DOPPIO_REQUIRE(value.shape() == weight.dims(), "it is {}, but is given {}.", weight.dims(),
                   value.shape());
    weight.set_data(Converted(value, weight.type()));
  });
}

}  // namespace caffe::c
