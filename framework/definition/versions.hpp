#pragma once

#include <cstddef>
#include <vector>

#include "framework/definition/facts.hpp"
#include "framework/definition/wiring.hpp"

namespace caffe {

// The value that one layer writes to one blob. An in-place layer makes a new version of its bottom.
struct BlobVersion {
  int blob;
  int writer;
  bool overwritten = false;  // By its reader. After WithSplits there is at most one.
  // The version whose memory this one shares, as the top of a view does, or else this version. The
  // fields below are set on a root, and cover all the versions that share its memory.
  int root;
  int last_reader = -1;
  bool has_opaque_reader = false;
};

struct BlobVersions {
  std::vector<BlobVersion> all;
  // For each layer, positions in `all`.
  std::vector<std::vector<int>> of_bottoms;
  std::vector<std::vector<int>> of_tops;
  // For each blob: the other blobs that share its memory, and the blob that owns that memory.
  std::vector<std::vector<int>> aliases_of_blob;
  std::vector<int> root_of_blob;

  int WriterOf(int layer, size_t bottom) const { return all[of_bottoms[layer][bottom]].writer; }
  const BlobVersion& RootOf(int version) const { return all[all[version].root]; }
};

// A view's top shares its bottom's memory, as in Caffe, unless a layer runs in place on either.
BlobVersions FindVersions(const Wiring& wiring, const std::vector<LayerFacts>& facts);

}  // namespace caffe
