// From files or bytes to a Model.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "c/model.hpp"

namespace caffe::c {

std::shared_ptr<Model> LoadModel(const string& path, const std::optional<string>& weights_path);

std::shared_ptr<Model> ParseModel(std::string_view bytes,
                                  const std::optional<std::string_view>& weights);

}  // namespace caffe::c
