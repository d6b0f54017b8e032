#include "framework/option_blocks.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include <strings.h>

namespace caffe {
namespace {

constexpr std::string_view kBlockSuffix = "_param";

// Pairs of a type and a block.
std::set<std::pair<std::string, std::string>>& DeclaredBlocks() {
  static std::set<std::pair<std::string, std::string>> blocks;
  return blocks;
}

// As "inner_product_param" is after InnerProduct.
bool IsNamedAfter(const std::string& block, const std::string& type) {
  std::string stem = block.substr(0, block.size() - kBlockSuffix.size());
  stem.erase(std::remove(stem.begin(), stem.end(), '_'), stem.end());
  return strcasecmp(stem.c_str(), type.c_str()) == 0;
}

}  // namespace

bool IsOptionBlock(const std::string& field) {
  return field.size() > kBlockSuffix.size() &&
         field.substr(field.size() - kBlockSuffix.size()) == kBlockSuffix;
}

bool ReadsBlock(const std::string& type, const std::string& block) {
  if (DeclaredBlocks().count({type, block}) > 0) {
    return true;
  }
  // Of two types whose names differ only in case, one may claim the block.
  const auto claims = [&](const auto& declared) {
    return declared.second == block && IsNamedAfter(block, declared.first);
  };
  return IsOptionBlock(block) && IsNamedAfter(block, type) &&
         std::none_of(DeclaredBlocks().begin(), DeclaredBlocks().end(), claims);
}

bool DeclareBlocks(const std::string& type, const std::vector<std::string>& blocks) {
  for (const std::string& block : blocks) {
    DeclaredBlocks().emplace(type, block);
  }
  return true;
}

}  // namespace caffe
