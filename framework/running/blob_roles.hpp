#pragma once

#include <boost/weak_ptr.hpp>

#include "framework/definition/versions.hpp"
#include "framework/net/parts.hpp"
#include "framework/running/roles.hpp"

namespace caffe {

// Tracks which of a net's blobs are visible to the caller, and so what a pass must write to each. A
// blob is visible if the caller listed it, holds a pointer into it, or shares its memory.
template <typename Dtype>
class BlobRoles {
 public:
  // `parts` outlives this object.
  explicit BlobRoles(const NetParts<Dtype>* parts);

  const BlobVersions& versions() const { return versions_; }

  // The tops that are losses, and those that opaque layers fill, count as listed too.
  void ListOnly(const vector<int>& blobs);
  void ListAll();

  // Makes the top of each view layer in `layers` share its bottom's memory, unless the top's own
  // memory is exposed through a pointer.
  void ShareViews(Step layers);
  // Whether the memory or the shape of this view's bottom has changed since the last ShareViews.
  bool ViewIsStale(int view) const;

  // For a pass over `piece`.
  Roles OfTop(int layer, int top, Step piece) const;
  Roles OfDiff(int blob) const;
  // Whether the bottom's memory can be freed once it has been read.
  bool IsConsumed(int layer, int bottom, Step piece, bool may_go_backward) const;

  // For each of the layers, whether ShareData or ShareDiff has tied one of its blobs to another of
  // the net. A graph cannot represent that aliasing. The result is empty if there is no such layer.
  vector<bool> TiedLayers(Step layers) const;

 private:
  // The memory and shape that a view's tops were last set to share.
  struct Shown {
    boost::weak_ptr<SyncedMemory> memory;
    Shape dims;
  };

  bool IsAlias(int layer, int top) const;
  bool IsVisible(int blob) const;
  // Whether ShareData was called on the blob from outside this class.
  bool IsShared(int blob) const;

  const NetParts<Dtype>& parts_;
  BlobVersions versions_;
  vector<bool> filled_by_opaque_;  // For each blob. Such a layer may fill it only once.
  vector<bool> listed_;            // For each blob: the caller reads it, or a view of it.
  map<int, Shown> shown_;          // By layer.
};

}  // namespace caffe
