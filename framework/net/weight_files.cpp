#include "framework/net/weight_files.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

#include "base/check.hpp"
#include "framework/net/original_names.hpp"
#include "io/prototxt.hpp"
#include "io/weights/shards.hpp"

namespace caffe {
namespace {

using NamedArrays = map<string, Tensor>;

void KeepThoseIn(const vector<string>& others, vector<string>* names) {
  const std::set<string> kept(others.begin(), others.end());
  const auto absent = [&](const string& name) { return kept.count(name) == 0; };
  names->erase(std::remove_if(names->begin(), names->end(), absent), names->end());
}

void AddNewNames(const vector<string>& more, vector<string>* names) {
  const std::set<string> before(names->begin(), names->end());
  std::copy_if(more.begin(), more.end(), std::back_inserter(*names),
               [&](const string& name) { return before.count(name) == 0; });
}

// As ReadWeightFiles, but a whole model, in a registered format, gives the weights of its layers.
vector<StoredWeights> ReadModelsIn(const vector<string>& files) {
  vector<StoredWeights> models;
  for (auto file = files.begin(); file != files.end();) {
    const auto whole = std::find_if(file, files.end(), HasRegisteredNetFormat);
    vector<StoredWeights> others = ReadWeightFiles({file, whole});
    std::move(others.begin(), others.end(), std::back_inserter(models));
    file = whole;
    if (file != files.end()) {
      models.push_back({*file, WeightsOf(ReadNet(*file)), {*file}});
      ++file;
    }
  }
  return models;
}

template <typename Dtype>
bool HasOriginalNames(const Net<Dtype>* net) {
  return std::any_of(net->layers().begin(), net->layers().end(), [](const auto& layer) {
    const auto& specs = layer->layer_param().param();
    return std::any_of(specs.begin(), specs.end(),
                       [](const ParamSpec& spec) { return spec.has_original_name(); });
  });
}

// A checkpoint whose names an exporter has changed would fill only a part of the net, and leave it
// with the weights of two models.
template <typename Dtype>
void RequireNoMixture(const StoredWeights& model, const std::set<string>& unfilled,
                      const vector<Net<Dtype>*>& nets) {
  std::set<string> given;
  const LayerWeights* spare = nullptr;
  for (const LayerWeights& stored : model.layers) {
    given.insert(stored.name);
    const auto has_it = [&](const Net<Dtype>* net) { return net->has_layer(stored.name); };
    spare = spare != nullptr || std::any_of(nets.begin(), nets.end(), has_it) ? spare : &stored;
  }
  for (const auto& layer : nets[0]->layers()) {
    const LayerParameter& param = layer->layer_param();
    const bool keeps_others = given.count(param.name()) == 0 && unfilled.count(param.name()) == 0;
    for (const ParamSpec& spec : param.param()) {
      DOPPIO_REQUIRE(
          spare == nullptr || !keeps_others || !spec.has_original_name() || spec.lr_mult() == 0,
          "{} has nothing for the weight \"{}\" of layer \"{}\", and the net has no place for its "
          "\"{}\". If the exporter renamed or folded weights, export the model with these weights, "
          "or without its optimizer. To replace only some, give a file that has only those.",
          model.source, spec.original_name(), param.name(), spare->name);
    }
  }
}

// Reads `files` from `*next` on, and moves that past them: the safetensors files in a row, which
// are the shards of one model, or else one file. `fresh` are the layers with no weights so far.
template <typename Dtype>
vector<StoredWeights> ReadForImportedNets(const vector<string>& files, size_t* next,
                                          const vector<Net<Dtype>*>& nets,
                                          const vector<string>& fresh) {
  StoredWeights model;
  vector<string> paths;
  NamedArrays arrays;
  for (; *next < files.size(); ++*next) {
    Shards shards = ReadShards(files[*next]);
    if (shards.files.empty()) {
      break;
    }
    shards.arrays.merge(arrays);
    arrays = std::move(shards.arrays);
    paths.push_back(files[*next]);
    model.files.insert(model.files.end(), shards.files.begin(), shards.files.end());
  }
  if (paths.empty()) {
    return ReadModelsIn({files[(*next)++]});
  }
  model.source = fmt::to_string(fmt::join(paths, ", "));
  const std::set<string> unfilled(fresh.begin(), fresh.end());
  At(model.source, [&] {
    OriginalNames names(std::move(arrays));
    for (const Net<Dtype>* net : nets) {
      for (const auto& layer : net->layers()) {
        names.Add(*layer, unfilled.count(layer->layer_param().name()) == 0);
      }
    }
    model.layers = names.empty() ? vector<LayerWeights>() : std::move(names).Finish();
  });
  vector<StoredWeights> models = model.layers.empty() ? ReadWeightFiles(paths) : vector{model};
  RequireNoMixture(models.front(), unfilled, nets);
  return models;
}

template <typename Dtype>
void LoadModel(StoredWeights model, const vector<Net<Dtype>*>& nets, LoadReport* total) {
  // The last net gets the only handles, so that it frees the weights that it packs.
  const auto load = [&](size_t net) {
    vector<LayerWeights> layers =
        net + 1 < nets.size() ? model.layers : std::exchange(model.layers, {});
    return nets[net]->LoadWeights(std::move(layers), model.source, model.files);
  };
  LoadReport report = load(0);
  bool matches = !report.loaded.empty();
  for (size_t i = 1; i < nets.size(); ++i) {
    const LoadReport other = load(i);
    matches = matches || !other.loaded.empty();
    KeepThoseIn(other.unused, &report.unused);
  }
  if (!matches) {
    total->unmatched_files.push_back(model.source);
  }
  AddNewNames(report.loaded, &total->loaded);
  AddNewNames(report.unused, &total->unused);
  KeepThoseIn(report.fresh, &total->fresh);
}

}  // namespace

vector<string> SplitWeightFiles(const string& list) {
  std::error_code ignored;
  if (std::filesystem::exists(list, ignored)) {
    return {list};
  }
  vector<string> files;
  std::istringstream stream(list);
  for (string file; std::getline(stream >> std::ws, file, ',');) {
    if (!file.empty()) {
      files.push_back(file.substr(0, file.find_last_not_of(" \t\r\n") + 1));
    }
  }
  return files;
}

template <typename Dtype>
LoadReport LoadWeightFiles(const vector<string>& files, const vector<Net<Dtype>*>& nets) {
  LoadReport total = nets.at(0)->LoadWeights({}, "");
  if (std::none_of(nets.begin(), nets.end(), HasOriginalNames<Dtype>)) {
    for (StoredWeights& model : ReadModelsIn(files)) {
      LoadModel(std::move(model), nets, &total);
    }
    return total;
  }
  for (size_t next = 0; next < files.size();) {
    for (StoredWeights& model : ReadForImportedNets(files, &next, nets, total.fresh)) {
      LoadModel(std::move(model), nets, &total);
    }
  }
  return total;
}

void FitBatchNormsToWeights(const vector<string>& files, NetParameter* net) {
  map<string, LayerParameter*> bare;
  for (int i = 0; i < net->layer_size(); ++i) {
    const LayerParameter& layer = net->layer(i);
    const bool scaled = i + 1 < net->layer_size() && net->layer(i + 1).type() == "Scale";
    if (layer.type() == "BatchNorm" && !layer.batch_norm_param().has_scale_bias() && !scaled) {
      bare[layer.name()] = net->mutable_layer(i);
    }
  }
  if (bare.empty()) {
    return;
  }
  for (const StoredWeights& model : ReadModelsIn(files)) {
    for (const LayerWeights& stored : model.layers) {
      if (stored.blobs.size() == 5 && bare.count(stored.name) > 0) {
        bare[stored.name]->mutable_batch_norm_param()->set_scale_bias(true);
      }
    }
  }
}

template LoadReport LoadWeightFiles(const vector<string>&, const vector<Net<float>*>&);
template LoadReport LoadWeightFiles(const vector<string>&, const vector<Net<double>*>&);

}  // namespace caffe
