#include <array>
#include <filesystem>

#include "io/text/json.hpp"
#include "io/weights/safetensors.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"
#include "test/models/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

std::string CopyOfSample(const std::string& sample) {
  const std::filesystem::path folder = ScratchPath(sample);
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  for (const std::string& name : NamesIn(kModelSamples + sample)) {
    WriteFileAtomically(folder / name,
                        ReadFile(std::filesystem::path(kModelSamples) / sample / name));
  }
  return folder;
}

// A copy in which one file has these keys too.
std::string SampleWith(const std::string& sample, const std::string& keys,
                       const std::string& file = "config.json") {
  std::string folder = CopyOfSample(sample);
  Json config = Json::parse(ReadText(folder + "/" + file));
  config.merge_patch(Json::parse("{" + keys + "}"));
  WriteFileAtomically(folder + "/" + file, config.dump());
  return folder;
}

std::string WithSentenceModules(const std::string& pooling, const std::string& last_module) {
  std::string folder = CopyOfSample("bert");
  std::filesystem::create_directory(folder + "/1_Pooling");
  WriteFileAtomically(folder + "/1_Pooling/config.json", pooling);
  Json modules = {{{"path", ""}, {"type", "sentence_transformers.models.Transformer"}},
                  {{"path", "1_Pooling"}, {"type", "sentence_transformers.models.Pooling"}}};
  if (!last_module.empty()) {
    modules.push_back({{"type", "sentence_transformers.models." + last_module}});
  }
  WriteFileAtomically(folder + "/modules.json", modules.dump());
  return folder;
}

auto Reading(const std::string& source) {
  return [source] { ReadPretrained(source)->Whole(); };
}

class EachSample : public testing::TestWithParam<const char*> {};

TEST_P(EachSample, GivesItsLibrarysOutputsAtTwoSizes) {
  Net<float> net(ReadPretrained(kModelSamples + GetParam())->Whole());
  for (const int index : {0, 1}) {
    NamedTensors got = OutputsFor(CaseOf(GetParam(), index, "in"), &net);
    const NamedTensors want = CaseOf(GetParam(), index, "out");
    ASSERT_EQ(got.size(), want.size());
    for (const auto& [name, array] : want) {
      ASSERT_EQ(got.count(name), 1) << name;
      EXPECT_TRUE(Agree(got[name], array, 5e-5)) << name << " in case " << index;
    }
  }
}

TEST_P(EachSample, HasAGradientForEachWeightThatLearns) {
  NetParameter whole = ReadPretrained(kModelSamples + GetParam())->Whole();
  whole.mutable_state()->set_phase(TRAIN);
  whole.set_force_backward(true);
  Net<float> net(whole);
  OutputsFor(CaseOf(GetParam(), 0, "in"), &net);
  for (Blob<float>* const output : net.output_blobs()) {
    std::copy_n(output->cpu_data(), output->count(), output->mutable_cpu_diff());
  }
  net.Backward();
  for (size_t i = 0; i < net.learnable_params().size(); ++i) {
    EXPECT_TRUE(net.params_lr()[i] == 0 || net.learnable_params()[i]->asum_diff() > 0) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(HubFolder, EachSample,
                         testing::Values("timm_resnet", "timm_resnext", "timm_vit", "resnet", "vit",
                                         "dinov2", "bert", "bert_classifier", "bert_tagger"),
                         [](const auto& test) { return std::string(test.param); });

TEST(HubFolder, ClassNamesComeWithAClassifier) {
  for (const char* sample : {"timm_resnet", "vit", "bert_classifier"}) {
    EXPECT_THAT(ReadPretrained(kModelSamples + sample)->Whole().class_name(),
                ElementsAre("ant", "bee", "cat"));
  }
  const std::string bare = SampleWith("bert", R"("id2label": {"0": "LABEL_0"})");
  EXPECT_THAT(ReadPretrained(bare)->Whole().class_name(), testing::IsEmpty());
}

TEST(HubFolder, AResNetsBackboneEndsInItsPooledFeaturesOrItsStages) {
  const auto model = ReadPretrained(kModelSamples + "timm_resnet");
  EXPECT_EQ(model->usual_size(), 32);
  const Backbone pooled = model->WithoutHead(50, Features::kPooled);
  EXPECT_EQ(NetOf(pooled)->blob(pooled.pooled).dims(), (Shape{2, 8}));
  EXPECT_EQ(pooled.size, 50);
  EXPECT_FALSE(pooled.is_transformer);
  EXPECT_EQ(pooled.levels.ShortDebugString(),
            "mean_value: 102 mean_value: 127.5 mean_value: 153 "
            "std_value: 51 std_value: 63.75 std_value: 127.5 rgb: true");
  EXPECT_THAT(MapsIn(model->WithoutHead(64, Features::kMaps)),
              ElementsAre("64 x 32 x 32 / 2", "4 x 16 x 16 / 4", "4 x 8 x 8 / 8", "8 x 4 x 4 / 16",
                          "8 x 2 x 2 / 32"));
}

TEST(HubFolder, ATransformersMapIsItsPatchTokensOnTheirGrid) {
  const Backbone backbone =
      ReadPretrained(kModelSamples + "dinov2")->WithoutHead(35, Features::kMaps);
  EXPECT_TRUE(backbone.is_transformer);
  EXPECT_THAT(MapsIn(backbone), ElementsAre("8 x 4 x 4 / 8"));
  const Tensor images = CaseOf("dinov2", 0, "in").at("pixel_values");
  const Tensor map =
      OutputsFor({{backbone.input, images}}, NetOf(backbone).get()).at(backbone.maps[0].blob);
  const Tensor tokens = CaseOf("dinov2", 0, "out").at("last_hidden_state").Slice(1, 1, 16);
  EXPECT_TRUE(Agree(map, tokens.Transposed().Clone().Reshape({2, 8, 4, 4}), 5e-5));
}

TEST(HubFolder, DropoutIsAsTheConfigSays) {
  const auto varies = [](const std::string& ratios) {
    NetParameter whole = ReadPretrained(SampleWith("bert", ratios))->Whole();
    whole.mutable_state()->set_phase(TRAIN);
    Net<float> net(whole);
    return !Agree(OutputsFor(CaseOf("bert", 0, "in"), &net).at("last_hidden_state"),
                  CaseOf("bert", 0, "out").at("last_hidden_state"));
  };
  EXPECT_FALSE(varies(R"("hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0)"));
  EXPECT_TRUE(varies(R"("hidden_dropout_prob": 0.5, "attention_probs_dropout_prob": 0)"));
  EXPECT_TRUE(varies(R"("hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0.5)"));
}

TEST(HubFolder, ASentenceIsPooledAndNormalisedAsItsModulesSay) {
  const auto embedding_of = [](const std::string& folder) {
    Net<float> net(ReadPretrained(folder)->Whole());
    const NamedTensors outputs = OutputsFor(CaseOf("bert", 0, "in"), &net);
    EXPECT_THAT(outputs,
                ElementsAre(testing::Key("last_hidden_state"), testing::Key("sentence_embedding")));
    return outputs.at("sentence_embedding").Slice(0, 1, 1);
  };
  // The second text has five tokens, and then padding.
  const std::vector<float> tokens =
      CaseOf("bert", 0, "out").at("last_hidden_state").Slice(0, 1, 1).ToVector<float>();
  std::vector<float> mean(8);
  for (int i = 0; i < 5 * 8; ++i) {
    mean[i % 8] += tokens[i] / 5;
  }
  const char* const by_mean = R"({"pooling_mode_mean_tokens": true})";
  EXPECT_TRUE(Agree(embedding_of(WithSentenceModules(by_mean, "")),
                    Tensor::FromVector({1, 8}, mean), 5e-5));
  float norm = 0;
  std::vector<float> first(tokens.begin(), tokens.begin() + 8);
  for (const float value : first) {
    norm = std::hypot(norm, value);
  }
  for (float& value : first) {
    value /= norm;
  }
  EXPECT_TRUE(Agree(embedding_of(WithSentenceModules(R"({"pooling_mode": "cls"})", "Normalize")),
                    Tensor::FromVector({1, 8}, first), 5e-5));
  EXPECT_THAT(Reading(WithSentenceModules(by_mean, "Dense")), FailsWith("modules.json", "Dense"));
  EXPECT_THAT(Reading(WithSentenceModules(R"({"pooling_mode_max_tokens": true})", "")),
              FailsWith("1_Pooling/config.json", "pooling_mode_max_tokens"));
}

TEST(HubFolder, WhatIsNotImplementedIsRefusedByName) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"bert", R"("position_embedding_type": "relative_key")", "position_embedding_type"},
      {"bert", R"("is_decoder": true)", "is_decoder"},
      {"bert", R"("model_type": "roberta")", "roberta"},
      {"bert", R"("num_hidden_layers": 1)", "no place for the array \"encoder.layer.1."},
      {"bert_classifier", R"("architectures": ["BertForMultipleChoice"])", "classifier.bias"},
      {"vit", R"("hidden_act": "quick_gelu")", "hidden_act"},
      {"dinov2", R"("use_swiglu_ffn": true)", "use_swiglu_ffn"},
      {"dinov2", R"("drop_path_rate": 0.1)", "drop_path_rate"},
      {"resnet", R"("hidden_act": "silu")", "hidden_act"},
      {"timm_resnet", R"("architecture": "resnetblur18")", "resnetblur18"},
      {"timm_resnet", R"("global_pool": "max")", "global_pool"},
      {"timm_resnet", R"("model_args": {"output_stride": 8})", "output_stride"},
  };
  for (const auto& [sample, keys, named] : cases) {
    EXPECT_THAT(Reading(SampleWith(sample, keys)), FailsWith(sample, named, "ONNX"));
  }
  EXPECT_THAT(Reading(SampleWith("vit", R"("resample": 1)", "preprocessor_config.json")),
              FailsWith("preprocessor_config.json", "resample"));
}

TEST(HubFolder, TheArgumentsThatTimmSavesAreAccepted) {
  const std::string saved =
      R"("model_args": {"global_pool": "token", "img_size": [32, 32], "num_classes": 3})";
  EXPECT_EQ(ReadPretrained(SampleWith("timm_vit", saved))->usual_size(), 32);
  EXPECT_THAT(Reading(SampleWith("timm_vit", R"("model_args": {"img_size": [16, 64]})")),
              FailsWith("img_size", "[16,64]"));
}

TEST(HubFolder, DamagedFilesAreNamed) {
  EXPECT_THAT(Reading(SampleWith("bert", R"("num_hidden_layers": 3)")),
              FailsWith("model.safetensors", "encoder.layer.2.attention.self.query.weight"));
  EXPECT_THAT(Reading(SampleWith("bert", R"("layer_norm_eps": "small")")),
              FailsWith("config.json", "layer_norm_eps", "small"));
  EXPECT_THAT(Reading(SampleWith("bert", R"("num_attention_heads": 3)")), FailsWith("num_heads"));
  const std::string folder = CopyOfSample("bert");
  const std::string weights = folder + "/model.safetensors";
  WriteFileAtomically(weights, ReadFile(weights, 5000));
  EXPECT_THAT(Reading(folder), FailsWith(weights, "cut short"));
  WriteFileAtomically(weights, "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
  EXPECT_THAT(Reading(folder), FailsWith(weights, "LFS"));
  std::filesystem::rename(weights, folder + "/pytorch_model.bin");
  EXPECT_THAT(Reading(folder), FailsWith("only in pytorch_model.bin"));
  WriteFileAtomically(folder + "/config.json", "{\"model_type\": ");
  EXPECT_THAT(Reading(folder), FailsWith("config.json", "not valid JSON"));
  WriteFileAtomically(folder + "/config.json", std::string(101, '[') + std::string(101, ']'));
  EXPECT_THAT(Reading(folder), FailsWith("config.json", "nest more than 100"));
  std::filesystem::remove(folder + "/config.json");
  EXPECT_THAT(Reading(folder), FailsWith(folder, "neither a config.json"));
}

TEST(HubFolder, AModuleIsInTheModelsFolder) {
  const std::string folder = WithSentenceModules("{}", "");
  WriteFileAtomically(folder + "/modules.json",
                      R"([{"type": "Transformer"}, {"type": "Pooling", "path": "a/../.."}])");
  EXPECT_THAT(Reading(folder), FailsWith("modules.json", "must be in the model's folder"));
}

TEST(HubFolder, AnEarlyCheckpointOfPretrainingIsABareEncoder) {
  const std::string folder = SampleWith("bert", R"("architectures": ["BertForMaskedLM"])");
  NamedTensors arrays = {{"cls.predictions.bias", Tensor::Full({20}, ElementType::kFloat32, 0)}};
  for (const auto& [name, array] : ReadSafetensors(folder + "/model.safetensors")) {
    arrays["bert." +
           (name == "embeddings.LayerNorm.weight" ? "embeddings.LayerNorm.gamma" : name)] = array;
  }
  WriteSafetensors(folder + "/model.safetensors", arrays);
  const auto model = ReadPretrained(folder);
  Net<float> net(model->Whole());
  EXPECT_TRUE(Agree(OutputsFor(CaseOf("bert", 0, "in"), &net).at("pooler_output"),
                    CaseOf("bert", 0, "out").at("pooler_output"), 5e-5));
  EXPECT_THAT([&] { model->WithoutHead(32, Features::kPooled); }, FailsWith("model of text"));
}

TEST(HubName, WithoutADownloaderItGivesTheCommand) {
  EXPECT_THAT(Reading("timm/resnet18.a1_in1k"),
              FailsWith("no such file or folder",
                        "hf download timm/resnet18.a1_in1k --include \"*.json\" --include "
                        "\"model*.safetensors\" --local-dir resnet18.a1_in1k",
                        "--from resnet18.a1_in1k"));
}

TEST(HubName, OnlyANameGoesToTheDownloader) {
  std::vector<std::string> asked;
  SetHubDownloader([&](const std::string& name) {
    asked.push_back(name);
    return name == "owner/vit" ? kModelSamples + "vit" : throw Error("it was not found.");
  });
  EXPECT_EQ(ReadPretrained("owner/vit")->usual_size(), 32);
  EXPECT_THAT(Reading("test/modles"), FailsWith("no file or folder", "huggingface.co", "not found",
                                                "Did you mean \"test/models\"?"));
  for (const char* path : {"./owner/vit", "/owner/vit", "a/b/c", "owner/net.ONNX", "vit"}) {
    EXPECT_THAT(Reading(path), FailsWith(path, "no such file or folder"));
  }
  SetHubDownloader(nullptr);
  EXPECT_THAT(asked, ElementsAre("owner/vit", "test/modles"));
}

}  // namespace
}  // namespace caffe
