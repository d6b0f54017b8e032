#include "models/config.hpp"

#include <algorithm>

#include "io/file_kind.hpp"
#include "io/text/json_text.hpp"

namespace caffe {

nlohmann::json ReadJson(const std::string& path) {
  const std::string text = ReadJsonText(path);
  if (const FileKind kind = KindOf(text); kind != FileKind::kText) {
    FailOnKind(path, kind, "JSON");
  }
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string what = error.what();
    Fail("{}: this is not valid JSON:{}.", path, what.substr(what.find(']') + 1));
  }
}

Config::Config(nlohmann::json values, std::string place)
    : values_(std::move(values)), place_(std::move(place)) {
  DOPPIO_REQUIRE(values_.is_object(), "{}: this must be a JSON object.", place_);
}

Config Config::Read(const std::string& path) { return {ReadJson(path), path}; }

bool Config::Has(const std::string& key) const {
  const auto value = values_.find(key);
  return value != values_.end() && !value->is_null();
}

Config Config::Part(const std::string& key) const {
  return {Has(key) ? values_.at(key) : nlohmann::json::object(),
          fmt::format("{}: in \"{}\"", place_, key)};
}

int Config::Size(const std::string& key, int usual) const {
  constexpr double kLargest = 1 << 24;
  const double size = Get<double>(key, usual);
  DOPPIO_REQUIRE(size >= 1 && size <= kLargest && size == static_cast<int>(size),
                 "{}: \"{}\" is {}, but must be a whole number from 1 to {}.", place_, key, size,
                 kLargest);
  return static_cast<int>(size);
}

void Config::RequireOnly(const std::string& key, const nlohmann::json& implemented) const {
  if (Has(key) && values_.at(key) != implemented) {
    Refuse(key);
  }
}

void Config::Refuse(const std::string& key) const {
  Fail("{}: \"{}\" is {}, which Doppio does not implement. {}", place_, key, Shown(key),
       kExportToOnnxAdvice);
}

std::string Config::Shown(const std::string& key) const {
  const nlohmann::json& value = values_.at(key);
  const bool nested =
      value.is_structured() && std::any_of(value.begin(), value.end(),
                                           [](const auto& item) { return item.is_structured(); });
  constexpr size_t kLongest = 80;
  return nested ? fmt::format("a nested {}", value.type_name())
                : value.dump(-1, ' ', /*ensure_ascii=*/true).substr(0, kLongest);
}

}  // namespace caffe
