#pragma once

#include <functional>
#include <memory>
#include <set>
#include <utility>

#include "framework/net/parts.hpp"
#include "framework/running/blob_roles.hpp"
#include "framework/running/compile.hpp"
#include "framework/running/segment.hpp"

namespace caffe {

// Runs ranges of a net's layers. An opaque layer, which does not lower to graph operations, runs
// through its own Forward and Backward. The layers between two opaque ones run as one program,
// compiled for the blobs that the caller may read.
template <typename Dtype>
class Runner {
 public:
  // `parts` outlives the runner.
  Runner(const NetParts<Dtype>* parts, bool fuse);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Makes `layer` use a net's back end, memory and random stream.
  static void Adopt(Layer<Dtype>* layer, std::shared_ptr<Runtime> runtime);
  // Call it when one of the net's layers has been replaced by another of the same shapes.
  void NoteNewLayers();
  // Makes the top of each view layer share its bottom's memory.
  void ShareViews() { blobs_.ShareViews({0, parts_.wiring.layer_count() - 1}); }

  // With `on_request`, forward passes prepare for `work` only after a first backward pass has run.
  void set_backward(BackwardWork work, bool on_request);
  const BackwardWork& backward() const { return backward_; }
  void KeepOnly(const vector<int>& blobs, bool forward_only);
  void KeepAll();
  void set_recompute(bool recompute) { options_.recompute = recompute; }
  void set_observer(std::function<void(int)> observer) { observer_ = std::move(observer); }

  // The ranges of Forward and Backward include both ends. Returns the loss of these layers: a
  // scalar that may be on a GPU, or undefined if they have no loss.
  Tensor Forward(int first, int last);
  // As the pass proceeds, calls `finished` with the lowest layer that is complete. `weight_roles`
  // are added to the roles of every weight.
  void Backward(int last, int first, const std::function<void(int)>& finished = nullptr,
                Roles weight_roles = 0);

  // For explain.hpp.

  const NetParts<Dtype>& parts() const { return parts_; }
  const CompileOptions& options() const { return options_; }
  // The opaque layers and the segments of a range, in order.
  vector<Step> PiecesOf(int first, int last) const;
  // The segment, with its blobs' roles in a forward pass and in the expected backward pass.
  Segment<Dtype> ForwardSegment(Step piece) const;

 private:
  Segment<Dtype> BackwardSegment(Step piece, Roles weight_roles) const;
  Roles GradientRoles(int layer, int bottom) const;
  bool Trains(int layer) const;
  ProgramKey KeyOf(const Segment<Dtype>& segment, Step piece) const;

  void CatchUpSplits(int first, int last);
  void ForwardOpaque(int id);
  void ForwardLowered(Step piece);
  void BackwardOpaque(int id);
  void BackwardLowered(Step piece, const std::function<void(int)>& finished, Roles weight_roles);
  Progress ProgressOf(Step piece, const std::function<void(int)>& finished) const;

  const NetParts<Dtype>& parts_;
  BlobRoles<Dtype> blobs_;
  vector<Lowerable*> lowerables_;               // Null for an opaque layer.
  std::set<std::pair<int, int>> never_packed_;  // Weights, as a layer and an index.
  BackwardWork backward_;
  bool on_request_ = false;
  bool expects_backward_ = false;
  CompileOptions options_;
  ProgramCache<ForwardProgram> programs_;
  std::function<void(int)> observer_;
};

// Runs `action`. If that throws an Error, rethrows it with the name of the layer that `segment` was
// working on. The segment starts at layer `first`.
template <typename Dtype>
void InSegment(const NetParts<Dtype>& parts, int first, const Segment<Dtype>& segment,
               FunctionRef<void()> action);

}  // namespace caffe
