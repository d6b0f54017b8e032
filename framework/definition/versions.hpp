#pragma once

#include <cstddef>
#include <vector>

#include "framework/definition/facts.hpp"
#include "framework/definition/wiring.hpp"

namespace caffe {

// What one layer leaves in one blob. A layer in place makes a new version of its bottom.
struct BlobVersion {
  int blob;
  int writer;
  bool overwritten = false;  // By its reader. With the splits in, it has at most one.
  // The version whose memory it shares, as the top of a view does; or else itself. The rest is of
  // a version that is its own root, and takes in those that share its memory.
  int root;
  int last_reader = -1;
  bool has_opaque_reader = false;
};

struct BlobVersions {
  std::vector<BlobVersion> all;
  // For each layer, positions in `all`.
  std::vector<std::vector<int>> of_bottoms;
  std::vector<std::vector<int>> of_tops;
  // For each blob: the others that share its memory, and the one whose memory it shares, or itself.
  std::vector<std::vector<int>> aliases_of_blob;
  std::vector<int> root_of_blob;

  int WriterOf(int layer, size_t bottom) const { return all[of_bottoms[layer][bottom]].writer; }
  const BlobVersion& RootOf(int version) const { return all[all[version].root]; }
};

// A view's top shares its bottom's memory, as in Caffe, unless a layer runs in place on either.
BlobVersions FindVersions(const Wiring& wiring, const std::vector<LayerFacts>& facts);

}  // namespace caffe
