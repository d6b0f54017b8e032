// Which layer type reads which block of options.
#pragma once

#include <string>
#include <vector>

namespace caffe {

// Whether `field` of LayerParameter is a block of options, as "relu_param" is.
bool IsOptionBlock(const std::string& field);

// Whether `type` is named after that block, or is declared to read it. Case and underscores are
// ignored, so this is for a type that is known to be built in, or of some LayerKind.
bool ReadsBlock(const std::string& type, const std::string& block);

// Call while a program or a plugin loads. Returns true, to initialise a constant.
bool DeclareBlocks(const std::string& type, const std::vector<std::string>& blocks);

}  // namespace caffe

// Use next to DOPPIO_LAYER: the names of the blocks that the type reads and is not named after.
#define DOPPIO_READS_BLOCKS(type, ...) \
  const bool k##type##BlocksDeclared = DeclareBlocks(#type, {__VA_ARGS__})
