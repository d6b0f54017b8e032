#include "framework/running/blob_roles.hpp"

#include <algorithm>
#include <unordered_map>

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
BlobRoles<Dtype>::BlobRoles(const NetParts<Dtype>* parts)
    : parts_(*parts),
      versions_(FindVersions(parts->wiring, parts->facts)),
      filled_by_opaque_(parts->blobs.size()) {
  for (const BlobVersion& version : versions_.all) {
    if (!parts_.facts[version.writer].lowers &&
        !parts_.wiring.InPlace(version.writer, version.blob)) {
      filled_by_opaque_[version.blob] = true;
    }
  }
  ListAll();
}

template <typename Dtype>
void BlobRoles<Dtype>::ListOnly(const vector<int>& blobs) {
  listed_.assign(parts_.blobs.size(), false);
  for (const int blob : blobs) {
    listed_[blob] = true;
  }
  for (int layer = 0; layer < parts_.wiring.layer_count(); ++layer) {
    for (size_t top = 0; top < parts_.tops[layer].size(); ++top) {
      const int blob = parts_.wiring.tops[layer][top];
      listed_[blob] = listed_[blob] || parts_.layers[layer]->loss(top) != 0;
    }
  }
  for (const BlobVersion& version : versions_.all) {
    const int root = versions_.all[version.root].blob;
    listed_[root] = listed_[root] || listed_[version.blob] || filled_by_opaque_[root];
  }
}

template <typename Dtype>
void BlobRoles<Dtype>::ListAll() {
  listed_.assign(parts_.blobs.size(), true);
}

template <typename Dtype>
void BlobRoles<Dtype>::ShareViews(Step layers) {
  for (int layer = layers.first; layer <= layers.last; ++layer) {
    if (parts_.facts[layer].view) {
      const Blob<Dtype>& bottom = *parts_.bottoms[layer][0];
      for (int top = 0; top < static_cast<int>(parts_.tops[layer].size()); ++top) {
        Blob<Dtype>& view = *parts_.tops[layer][top];
        // One that has no shape yet is shared when its layer runs.
        if (IsAlias(layer, top) && view.data() != bottom.data() &&
            view.shape_knowledge() != ShapeKnowledge::kNothing) {
          view.ShareData(bottom);
        }
      }
      shown_[layer] = {bottom.data(), bottom.dims()};
    }
  }
}

template <typename Dtype>
bool BlobRoles<Dtype>::ViewIsStale(int view) const {
  const Blob<Dtype>& bottom = *parts_.bottoms[view][0];
  const auto shown = shown_.find(view);
  return shown == shown_.end() || shown->second.memory.lock() != bottom.data() ||
         shown->second.dims != bottom.dims();
}

template <typename Dtype>
Roles BlobRoles<Dtype>::OfTop(int layer, int top, Step piece) const {
  if (IsAlias(layer, top)) {
    return kAlias;
  }
  const BlobVersion& version = versions_.all[versions_.of_tops[layer][top]];
  const bool kept =
      version.last_reader > piece.last || (!version.overwritten && IsVisible(version.blob));
  return RoleIf(kept, kKept) | RoleIf(version.overwritten, kOverwritten) |
         RoleIf(!IsShared(version.blob) && !filled_by_opaque_[version.blob], kOwned);
}

template <typename Dtype>
Roles BlobRoles<Dtype>::OfDiff(int blob) const {
  const shared_ptr<SyncedMemory>& diff = parts_.blobs[blob]->diff();
  return RoleIf(listed_[blob] || !diff.unique() || diff->handed_out(), kDiffKept);
}

// What an opaque layer has read or written stays for its backward pass.
template <typename Dtype>
bool BlobRoles<Dtype>::IsConsumed(int layer, int bottom, Step piece, bool may_go_backward) const {
  const BlobVersion& root = versions_.RootOf(versions_.of_bottoms[layer][bottom]);
  return root.writer < piece.first && root.last_reader <= piece.last && !root.overwritten &&
         !IsVisible(root.blob) &&
         parts_.bottoms[layer][bottom]->data() == parts_.blobs[root.blob]->data() &&
         (!may_go_backward || (parts_.facts[root.writer].lowers && !root.has_opaque_reader));
}

template <typename Dtype>
vector<bool> BlobRoles<Dtype>::TiedLayers(Step layers) const {
  const auto any_blob = [&](int layer, const auto& is_tied) {
    const vector<int>& bottoms = parts_.wiring.bottoms[layer];
    const vector<int>& tops = parts_.wiring.tops[layer];
    return parts_.facts[layer].lowers &&
           (std::any_of(tops.begin(), tops.end(), [&](int top) { return is_tied(top, true); }) ||
            std::any_of(bottoms.begin(), bottoms.end(),
                        [&](int bottom) { return is_tied(bottom, false); }));
  };
  const auto is_alias = [&](int blob) {
    const int root = versions_.root_of_blob[blob];
    return root != blob && parts_.blobs[blob]->data() == parts_.blobs[root]->data();
  };
  const auto is_shared = [&](int blob, bool with_data) {
    return !parts_.blobs[blob]->diff().unique() || (with_data && !is_alias(blob) && IsShared(blob));
  };
  int layer = layers.first;
  while (layer <= layers.last && !any_blob(layer, is_shared)) {
    ++layer;
  }
  if (layer > layers.last) {
    return {};
  }
  std::unordered_map<const SyncedMemory*, int> owners;
  for (int blob = 0; blob < static_cast<int>(parts_.blobs.size()); ++blob) {
    owners[parts_.blobs[blob]->data().get()] += is_alias(blob) ? 0 : 1;
    ++owners[parts_.blobs[blob]->diff().get()];
  }
  for (const auto& each : parts_.layers) {
    for (const auto& weight : each->blobs()) {
      ++owners[weight->data().get()];
      ++owners[weight->diff().get()];
    }
  }
  vector<bool> tied;
  for (layer = layers.first; layer <= layers.last; ++layer) {
    tied.push_back(any_blob(layer, [&](int blob, bool with_data) {
      return owners[parts_.blobs[blob]->diff().get()] > 1 ||
             (with_data && !is_alias(blob) && owners[parts_.blobs[blob]->data().get()] > 1);
    }));
  }
  return tied;
}

// Memory that the top has from an earlier bottom is not its own, even if it was handed out.
template <typename Dtype>
bool BlobRoles<Dtype>::IsAlias(int layer, int top) const {
  const int version = versions_.of_tops[layer][top];
  if (versions_.all[version].root == version) {
    return false;
  }
  const shared_ptr<SyncedMemory>& memory = parts_.tops[layer][top]->data();
  if (memory == parts_.bottoms[layer][0]->data() || !memory->handed_out()) {
    return true;
  }
  const auto shown = shown_.find(layer);
  return shown != shown_.end() && shown->second.memory.lock() == memory;
}

template <typename Dtype>
bool BlobRoles<Dtype>::IsVisible(int blob) const {
  return listed_[blob] || parts_.blobs[blob]->data()->handed_out() || IsShared(blob);
}

template <typename Dtype>
bool BlobRoles<Dtype>::IsShared(int blob) const {
  const shared_ptr<SyncedMemory>& memory = parts_.blobs[blob]->data();
  const vector<int>& aliases = versions_.aliases_of_blob[blob];
  return memory.use_count() > 1 + std::count_if(aliases.begin(), aliases.end(), [&](int alias) {
                                return parts_.blobs[alias]->data() == memory;
                              });
}

DOPPIO_INSTANTIATE(BlobRoles);

}  // namespace caffe
