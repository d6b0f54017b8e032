#include "models/hub_folder.hpp"

#include <filesystem>
#include <map>
#include <regex>
#include <utility>

#include "builder/nodes.hpp"
#include "models/families/families.hpp"
#include "models/image_processing.hpp"

namespace caffe {
namespace {

using ImageFamily = families::ImageModel (*)(const Config&, Checkpoint&, int size);

// The names under "id2label", or timm's "label_names". Without one for each label there are none.
void AddClassNames(const Config& config, NetParameter* net) {
  if (net->layer().rbegin()->top(0) != families::kLogits) {
    return;
  }
  std::vector<std::string> names = config.Get("label_names", std::vector<std::string>());
  const Config labels = config.Part("id2label");
  for (size_t label = 0; label < labels.values().size(); ++label) {
    if (!labels.Has(std::to_string(label))) {
      return;
    }
    names.push_back(labels.Get<std::string>(std::to_string(label)));
  }
  net->mutable_class_name()->Assign(names.begin(), names.end());
}

class HubImageModel : public Pretrained {
 public:
  HubImageModel(std::string folder, Config config, Checkpoint arrays, ImageFamily family,
                Preprocessing preprocessing)
      : folder_(std::move(folder)),
        config_(std::move(config)),
        arrays_(std::move(arrays)),
        family_(family),
        preprocessing_(std::move(preprocessing)) {
    Parts(HubImageModel::usual_size());  // Refuses now what would be refused later.
  }

  NetParameter Whole() const override {
    const families::ImageModel model = Parts(usual_size());
    NetParameter net = Join("pixel_values", model, model.to_outputs);
    *net.add_preprocessing() = preprocessing_;
    net.mutable_preprocessing(0)->set_blob("pixel_values");
    AddClassNames(config_, &net);
    return net;
  }

  int usual_size() const override { return PreparedHeight(preprocessing_); }

  Backbone WithoutHead(int size, Features features) const override {
    const families::ImageModel model = Parts(size);
    const bool pools = features == Features::kPooled;
    Backbone backbone = {Join("data", model, pools ? model.to_pooled : model.to_maps),
                         "data",
                         model.channels,
                         model.size,
                         LevelsOf(preprocessing_),
                         model.is_transformer,
                         "",
                         {}};
    backbone.net.mutable_layer()->DeleteSubrange(0, 1);
    if (pools) {
      backbone.pooled = backbone.net.layer().rbegin()->top(0);
    } else {
      backbone.maps = model.maps;
    }
    return backbone;
  }

 private:
  families::ImageModel Parts(int size) const {
    Checkpoint arrays = arrays_;
    families::ImageModel model = family_(config_, arrays, size);
    arrays.RequireNoneRemain();
    return model;
  }

  NetParameter Join(const std::string& input, const families::ImageModel& model,
                    const builder::Graph& end) const {
    builder::Graph graph(config_.Get("architecture", config_.Get<std::string>("model_type", "")));
    graph << builder::Input(input, {1, model.channels, model.size, model.size}) << model.trunk
          << end;
    return At(folder_, [&] { return graph.ToProto(); });
  }

  std::string folder_;
  Config config_;
  Checkpoint arrays_;
  ImageFamily family_;
  Preprocessing preprocessing_;
};

class HubTextModel : public Pretrained {
 public:
  HubTextModel(std::string folder, Config config)
      : folder_(std::move(folder)), config_(std::move(config)), graph_("bert") {
    Checkpoint arrays(folder_, "bert.");
    graph_ << families::Bert(config_, arrays, folder_);
    arrays.RequireNoneRemain();
  }

  NetParameter Whole() const override {
    NetParameter net = At(folder_, [&] { return graph_.ToProto(); });
    AddClassNames(config_, &net);
    return net;
  }

  int usual_size() const override { FailWithoutImages(); }
  Backbone WithoutHead(int size, Features features) const override { FailWithoutImages(); }

 private:
  [[noreturn]] void FailWithoutImages() const {
    Fail("{}: this is a model of text, not of images. Train it with `fit` in Python.", folder_);
  }

  std::string folder_;
  Config config_;
  builder::Graph graph_;
};

[[noreturn]] void FailOnArchitecture(const Config& config, const std::string& name) {
  Fail(
      "{}: the architecture {:?} is not one that Doppio builds from a config: ResNet, ViT, DINOv2 "
      "or BERT. {}",
      config.place(), name, kExportToOnnxAdvice);
}

// `arguments` override the options of one of timm's architectures. The arrays show the sizes.
void RequireKnownArguments(const Config& arguments, const std::string& pooling) {
  arguments.RequireOnly("global_pool", pooling);
  for (const auto& item : arguments.values().items()) {
    const std::string& key = item.key();
    const nlohmann::json& value = item.value();
    const bool is_square =
        value.is_number() || (value.is_array() && value.size() == 2 && value[0] == value[1]);
    if (key != "global_pool" && key != "num_classes" && key != "in_chans" &&
        (key != "img_size" || !is_square)) {
      arguments.Refuse(key);
    }
  }
}

std::unique_ptr<Pretrained> ReadTimmFolder(const std::string& folder, const Config& config) {
  const auto name = config.Get<std::string>("architecture");
  constexpr size_t kLongestName = 64;
  const auto is = [&](const char* pattern) {
    return name.size() <= kLongestName && std::regex_match(name, std::regex(pattern));
  };
  const bool is_vit = is(R"((vit|deit)_(tiny|small|base|large)_patch\d+_(224|384|dinov2))");
  if (!is_vit && !is(R"((wide_)?resnex?t\d+[cdst]?(_2|_\d+x\d+d)?)")) {
    FailOnArchitecture(config, name);
  }
  RequireKnownArguments(config.Part("model_args"), is_vit ? "token" : "avg");
  return std::make_unique<HubImageModel>(folder, config, Checkpoint(folder, ""),
                                         is_vit ? families::TimmVit : families::TimmResNet,
                                         TimmPreprocessing(config));
}

std::unique_ptr<Pretrained> ReadTransformersFolder(const std::string& folder,
                                                   const Config& config) {
  const auto type = config.Get<std::string>("model_type");
  if (type == "bert") {
    return std::make_unique<HubTextModel>(folder, config);
  }
  const std::map<std::string, ImageFamily> by_type = {
      {"dinov2", families::Dinov2}, {"resnet", families::ResNet}, {"vit", families::Vit}};
  if (by_type.count(type) == 0) {
    FailOnArchitecture(config, type);
  }
  return std::make_unique<HubImageModel>(folder, config, Checkpoint(folder, type + "."),
                                         by_type.at(type),
                                         TransformersPreprocessing(folder, config));
}

}  // namespace

std::unique_ptr<Pretrained> ReadHubFolder(const std::string& folder) {
  const Config config = Config::Read(std::filesystem::path(folder) / "config.json");
  return config.Has("architecture") ? ReadTimmFolder(folder, config)
                                    : ReadTransformersFolder(folder, config);
}

}  // namespace caffe
