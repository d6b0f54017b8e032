// The JSON files that come with a model on huggingface.co.
#pragma once

#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/check.hpp"

namespace caffe {

// A JSON object. Its errors name the file and the key. A key whose value is null counts as absent.
class Config {
 public:
  Config() = default;
  Config(nlohmann::json values, std::string place);
  static Config Read(const std::string& path);

  const std::string& place() const { return place_; }
  const nlohmann::json& values() const { return values_; }
  bool Has(const std::string& key) const;
  // The object under `key`, which is empty if there is none.
  Config Part(const std::string& key) const;

  template <typename T>
  T Get(const std::string& key) const {
    DOPPIO_REQUIRE(Has(key), "{}: it has no \"{}\".", place_, key);
    try {
      return values_.at(key).get<T>();
    } catch (const nlohmann::json::exception&) {
      Fail("{}: \"{}\" cannot be {}.", place_, key, Shown(key));
    }
  }
  template <typename T>
  T Get(const std::string& key, T usual) const {
    return Has(key) ? Get<T>(key) : std::move(usual);
  }
  // A whole number above 0.
  int Size(const std::string& key, int usual) const;

  // For an option that changes the arithmetic: throws unless it is absent or has this value.
  void RequireOnly(const std::string& key, const nlohmann::json& implemented) const;
  [[noreturn]] void Refuse(const std::string& key) const;

 private:
  std::string Shown(const std::string& key) const;

  nlohmann::json values_ = nlohmann::json::object();
  std::string place_;
};

// Any JSON value.
nlohmann::json ReadJson(const std::string& path);

// The advice in errors about a model whose architecture is not supported.
constexpr char kExportToOnnxAdvice[] = "Export the model to ONNX, and give that file instead.";

}  // namespace caffe
