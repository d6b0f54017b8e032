#include "framework/definition/versions.hpp"

namespace caffe {

BlobVersions FindVersions(const Wiring& wiring, const std::vector<LayerFacts>& facts) {
  BlobVersions versions;
  std::vector<BlobVersion>& all = versions.all;
  versions.aliases_of_blob.resize(wiring.blob_names.size());
  versions.root_of_blob.resize(wiring.blob_names.size());
  std::vector<int> latest(wiring.blob_names.size());
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    std::vector<int>& read = versions.of_bottoms.emplace_back();
    for (const int blob : wiring.bottoms[layer]) {
      read.push_back(latest[blob]);
      all[latest[blob]].overwritten = wiring.InPlace(layer, blob);
    }
    std::vector<int>& written = versions.of_tops.emplace_back();
    for (const int blob : wiring.tops[layer]) {
      latest[blob] = static_cast<int>(all.size());
      written.push_back(latest[blob]);
      all.push_back({blob, layer, false, latest[blob]});
    }
  }
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    const std::vector<int>& read = versions.of_bottoms[layer];
    for (const int version : read) {
      BlobVersion& root = all[all[version].root];
      root.last_reader = layer;
      root.has_opaque_reader = root.has_opaque_reader || !facts[layer].lowers;
    }
    for (const int version : versions.of_tops[layer]) {
      if (facts[layer].view && !all[version].overwritten && !all[read[0]].overwritten) {
        all[version].root = all[read[0]].root;
        versions.aliases_of_blob[versions.RootOf(version).blob].push_back(all[version].blob);
      }
      versions.root_of_blob[all[version].blob] = versions.RootOf(version).blob;
    }
  }
  return versions;
}

}  // namespace caffe
