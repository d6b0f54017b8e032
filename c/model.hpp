#pragma once

#include <map>
#include <memory>

#include "framework/net.hpp"

namespace caffe::c {

// What a doppio_model holds: a deploy net, its weights, and the values of its inputs and outputs.
// Its names never move. A null name of an input or an output stands for the only one.
class Model {
 public:
  // The layers have no rules for phases, and may have their weights inside.
  explicit Model(NetParameter whole);

  // It has no weights.
  const NetParameter& definition() const { return definition_; }
  // Nets that train or export the model share this one's weights.
  const Net<float>& net() const { return net_; }
  bool is_int8() const;

  const vector<string>& input_names() const { return input_names_; }
  const vector<const string*>& output_names() const { return output_names_; }
  const vector<string>& weight_names() const { return weight_names_; }

  // Gives the layers that neither this file nor the definition has weights for.
  vector<string> LoadWeights(const string& path);

  // Until they have values, these two have no memory.
  const Tensor& Input(const char* name) const;
  const Tensor& Output(const char* name) const;
  void SetInput(const char* name, const Tensor& value);
  void SelectOutputs(const vector<string>& names);
  // Gives `net` those of the inputs that it has. Throws if any input is not set.
  void Feed(Net<float>* net) const;
  void Run();

  // The value now, which the model keeps alive until it is asked for that weight again.
  const Tensor& Weight(const string& name);
  void SetWeight(const string& name, const Tensor& value);

 private:
  Blob<float>& WeightBlob(const string& name) const;

  NetParameter definition_;
  // An import chooses its layers for the ranks of the inputs.
  bool ranks_are_fixed_;
  Net<float> net_;
  map<string, Tensor> declared_;  // Of each blob, with no memory.

  vector<string> input_names_;
  map<string, Tensor> inputs_;  // Those that are set.
  vector<const string*> output_names_;
  map<string, Tensor> outputs_;
  vector<string> weight_names_;
  map<string, Blob<float>*> weights_;
  map<string, Tensor> lent_weights_;
};

}  // namespace caffe::c
