// Pretrained models: folders from huggingface.co, and a prototxt with its weights.
//
// In an input, a .safetensors file is a table with a line for each array: its name, then its sizes.
// The format itself is the business of the target "weights".
#include <sstream>

#include "base/check.hpp"
#include "framework/net.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/weights/safetensors.hpp"
#include "models/pretrained.hpp"
#include "test/fuzz/folder_input.hpp"
#include "test/fuzz/net_bounds.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

bool IsTableOfArrays(const std::filesystem::path& file) {
  return file.extension() == ".safetensors";
}

std::map<std::string, Tensor> ArraysInTable(const std::string& table) {
  std::map<std::string, Tensor> arrays;
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    std::vector<int64_t> sizes;
    for (int64_t size = 0; words >> size;) {
      sizes.push_back(size);
    }
    arrays[name] = Tensor::Full({sizes.begin(), sizes.end()}, ElementType::kFloat32, 0.5);
  }
  return arrays;
}

std::string TableOfArrays(const std::string& path) {
  std::string table;
  for (const auto& [name, array] : ReadSafetensors(path)) {
    const Shape& shape = array.shape();
    table += fmt::format("{} {}\n", name, fmt::join(shape.begin(), shape.end(), " "));
  }
  table.pop_back();
  return table;
}

std::unique_ptr<Pretrained> ReadModelIn(const FolderFiles& files) {
  const std::filesystem::path folder = FuzzFolder(files);
  for (const auto& [path, contents] : files) {
    if (IsTableOfArrays(path)) {
      WriteSafetensors(folder / path, ArraysInTable(contents));
    }
  }
  if (files.count("deploy.prototxt") == 0) {
    return ReadPretrained(folder);
  }
  RequireInBounds(ReadNet(folder / "deploy.prototxt"));
  return ReadPretrained(folder, folder / "model.safetensors");
}

int RunModel(const std::string& input) {
  std::unique_ptr<Pretrained> model;
  if (CountAccepting({[&] { model = ReadModelIn(Unpacked(input)); }}) == 0) {
    return 0;
  }
  return CountAccepting({
      [&] { const Net<float> net(model->Whole()); },
      [&] { model->WithoutHead(model->usual_size(), Features::kPooled); },
      [&] { model->WithoutHead(64, Features::kMaps); },
  });
}

FolderFiles HubSample(const std::string& name) {
  FolderFiles files;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator("test/models/samples/" + name)) {
    if (file.extension() != ".npz") {
      files[file.filename()] = IsTableOfArrays(file) ? TableOfArrays(file) : ReadFile(file);
    }
  }
  return files;
}

FolderFiles SentenceSample() {
  FolderFiles files = HubSample("bert");
  files["modules.json"] =
      R"([{"type": "a.Transformer"}, {"type": "a.Pooling", "path": "1"}, {"type": "Normalize"}])";
  files["1/config.json"] = R"({"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true})";
  return files;
}

FolderFiles PrototxtSample(const std::string& source) {
  const std::string layers = R"(
layer { name: "c" type: "Convolution" bottom: "data" top: "c" convolution_param { num_output: 4 kernel_size: 3 pad: 1 stride: 2 } }
layer { name: "r" type: "ReLU" bottom: "c" top: "c" }
layer { name: "m" type: "Pooling" bottom: "c" top: "m" pooling_param { kernel_size: 2 stride: 2 } }
layer { name: "p" type: "Pooling" bottom: "m" top: "p" pooling_param { pool: AVE global_pooling: true } }
layer { name: "f" type: "InnerProduct" bottom: "p" top: "f" inner_product_param { num_output: 4 } }
layer { name: "s" type: "Softmax" bottom: "f" top: "s" })";
  return {{"deploy.prototxt", source + layers},
          {"model.safetensors", "c.weight 4 3 3 3\nc.bias 4\nf.weight 4 4\nf.bias 4"}};
}

Inputs ModelSeeds() {
  Inputs seeds = {
      Packed(SentenceSample()),
      Packed(PrototxtSample(R"(layer { name: "data" type: "Input" top: "data"
input_param { shape { dim: [1, 3, 32, 32] } } transform_param { crop_size: 32 mean_value: 9 } })")),
      Packed(PrototxtSample(R"(layer { name: "data" type: "ImageData" top: "data" top: "label"
image_data_param { source: "absent" new_height: 32 new_width: 32 } transform_param { scale: 2 } })")),
  };
  for (const char* name : {"bert_classifier", "bert_tagger", "dinov2", "resnet", "timm_resnet",
                           "timm_resnext", "timm_vit", "vit"}) {
    seeds.push_back(Packed(HubSample(name)));
  }
  return seeds;
}

}  // namespace

FuzzTarget ModelTarget() { return {"models", RunModel, ModelSeeds, nullptr, /*is_text=*/true}; }

}  // namespace caffe
