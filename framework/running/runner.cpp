#include "framework/running/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "framework/registry.hpp"
#include "framework/running/backward.hpp"
#include "framework/running/forward.hpp"
#include "framework/running/tracing.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

// Of the whole net: enough for the sizes in a detector's pyramid.
constexpr size_t kProgramsKept = 24;

template <typename Dtype>
bool DiffsAreZero(const Blobs<Dtype>& blobs) {
  return std::all_of(blobs.begin(), blobs.end(),
                     [](const Blob<Dtype>* blob) { return blob->diff()->known_zero(); });
}

}  // namespace

template <typename Dtype>
void InSegment(const NetParts<Dtype>& parts, int first, const Segment<Dtype>& segment,
               FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    if (segment.at_work < 0) {
      throw;
    }
    const LayerParameter& layer = parts.definition(first + segment.at_work);
    throw error.InLayer(layer.name(), Describe(layer));
  }
}

template <typename Dtype>
Runner<Dtype>::Runner(const NetParts<Dtype>* parts, bool fuse)
    : parts_(*parts),
      versions_(FindVersions(parts->wiring, parts->facts)),
      filled_by_opaque_(parts->blobs.size()),
      programs_(0) {
  for (const BlobVersion& version : versions_.all) {
    if (!parts_.facts[version.writer].lowers &&
        !parts_.wiring.InPlace(version.writer, version.blob)) {
      filled_by_opaque_[version.blob] = true;
    }
  }
  options_.fuse = fuse;
  NoteNewLayers();
  ShareViews();
  KeepAll();
}

template <typename Dtype>
void Runner<Dtype>::Adopt(Layer<Dtype>* layer, std::shared_ptr<Runtime> runtime) {
  layer->runtime_ = std::move(runtime);
}

template <typename Dtype>
void Runner<Dtype>::NoteNewLayers() {
  programs_ = ProgramCache<ForwardProgram>(kProgramsKept * parts_.layers.size());
  lowerables_.clear();
  for (int id = 0; id < parts_.wiring.layer_count(); ++id) {
    Layer<Dtype>* const layer = parts_.layers[id].get();
    lowerables_.push_back(parts_.facts[id].lowers ? dynamic_cast<Lowerable*>(layer) : nullptr);
    layer->overwritten_later_.clear();
    for (const int version : versions_.of_tops[id]) {
      layer->overwritten_later_.push_back(versions_.all[version].overwritten);
    }
  }
}

template <typename Dtype>
void Runner<Dtype>::ShareViews() {
  for (int layer = 0; layer < parts_.wiring.layer_count(); ++layer) {
    for (int top = 0; top < static_cast<int>(parts_.tops[layer].size()); ++top) {
      if (IsAlias(layer, top)) {
        parts_.tops[layer][top]->ShareData(*parts_.bottoms[layer][0]);
      }
    }
  }
}

template <typename Dtype>
void Runner<Dtype>::set_backward(BackwardWork work, bool on_request) {
  backward_ = std::move(work);
  on_request_ = on_request;
  expects_backward_ = !on_request;
}

template <typename Dtype>
void Runner<Dtype>::KeepOnly(const vector<int>& blobs, bool forward_only) {
  listed_.assign(parts_.blobs.size(), !options_.fuse);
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
  options_.records_tape = !forward_only;
  options_.consumes_tape = options_.fuse;
}

template <typename Dtype>
void Runner<Dtype>::KeepAll() {
  listed_.assign(parts_.blobs.size(), true);
  options_.records_tape = true;
  options_.consumes_tape = false;
}

template <typename Dtype>
Tensor Runner<Dtype>::Forward(int first, int last) {
  CatchUpSplits(first, last);
  Tensor loss;
  for (const Step piece : PiecesOf(first, last)) {
    lowerables_[piece.first] != nullptr ? ForwardLowered(piece) : ForwardOpaque(piece.first);
    for (int id = piece.first; id <= piece.last; ++id) {
      Layer<Dtype>& layer = *parts_.layers[id];
      if (const Tensor term = layer.WeightedLoss(parts_.tops[id]); term.defined()) {
        loss = loss.defined() ? kernels::Add(layer.context(), loss, term) : term;
      }
    }
  }
  return loss;
}

template <typename Dtype>
void Runner<Dtype>::Backward(int last, int first, const std::function<void(int)>& finished,
                             Roles weight_roles) {
  DOPPIO_REQUIRE(options_.records_tape, "this net was told that it only runs forward.");
  for (int layer = first; layer <= last && !expects_backward_; ++layer) {
    expects_backward_ = !DiffsAreZero(parts_.tops[layer]);
  }
  const vector<Step> pieces = PiecesOf(first, last);
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    lowerables_[piece->first] != nullptr ? BackwardLowered(*piece, finished, weight_roles)
                                         : BackwardOpaque(piece->first);
    if (finished) {
      finished(piece->first);
    }
  }
}

template <typename Dtype>
vector<Step> Runner<Dtype>::PiecesOf(int first, int last) const {
  const auto joins = [&](int layer) {
    return parts_.facts[layer].lowers && !parts_.facts[layer].data_dependent_shape;
  };
  vector<Step> pieces;
  for (int layer = first; layer <= last; ++layer) {
    if (layer > first && joins(layer) && joins(layer - 1)) {
      pieces.back().last = layer;
    } else {
      pieces.push_back({layer, layer});
    }
  }
  return pieces;
}

template <typename Dtype>
Segment<Dtype> Runner<Dtype>::ForwardSegment(Step piece) const {
  Segment<Dtype> segment;
  for (int id = piece.first; id <= piece.last; ++id) {
    Layer<Dtype>* const layer = parts_.layers[id].get();
    const bool trains = options_.records_tape && expects_backward_ && backward_.layers[id];
    segment.Append(
        layer, lowerables_[id], parts_.bottoms[id], parts_.tops[id],
        [&](int i) {
          return RoleIf(IsConsumed(versions_.of_bottoms[id][i], piece), kConsumed) |
                 (trains ? GradientRoles(id, i) : 0);
        },
        [&](int i) {
          return TopRoles(id, i, piece) | (trains ? DiffRoles(parts_.wiring.tops[id][i]) : 0);
        },
        [&](int i) {
          return RoleIf(trains && layer->param_propagate_down(i), kGradient) |
                 RoleIf(!trains || on_request_, kPackable);
        });
  }
  return segment;
}

template <typename Dtype>
Segment<Dtype> Runner<Dtype>::BackwardSegment(Step piece, Roles weight_roles) const {
  Segment<Dtype> segment;
  for (int id = piece.first; id <= piece.last; ++id) {
    Layer<Dtype>* const layer = parts_.layers[id].get();
    const bool runs = backward_.layers[id];
    segment.Append(
        layer, lowerables_[id], parts_.bottoms[id], parts_.tops[id],
        [&](int i) { return runs ? GradientRoles(id, i) : 0; },
        [&](int i) { return runs ? DiffRoles(parts_.wiring.tops[id][i]) : 0; },
        [&](int i) {
          return RoleIf(runs && layer->param_propagate_down(i), kGradient) | weight_roles;
        });
  }
  return segment;
}

template <typename Dtype>
Roles Runner<Dtype>::GradientRoles(int layer, int bottom) const {
  return RoleIf(backward_.bottoms[layer][bottom], kGradient) |
         DiffRoles(parts_.wiring.bottoms[layer][bottom]);
}

template <typename Dtype>
Roles Runner<Dtype>::DiffRoles(int blob) const {
  const shared_ptr<SyncedMemory>& diff = parts_.blobs[blob]->diff();
  return RoleIf(listed_[blob] || diff->handed_out() || !diff.unique(), kDiffKept);
}

template <typename Dtype>
Roles Runner<Dtype>::TopRoles(int layer, int top, Step piece) const {
  if (IsAlias(layer, top)) {
    return kAlias;
  }
  const BlobVersion& version = versions_.all[versions_.of_tops[layer][top]];
  const bool read_later = version.last_reader > piece.last;
  // A top that could share its bottom's memory, and does not, was handed out.
  const bool kept = read_later || (!version.overwritten && IsVisible(version));
  return RoleIf(kept, kKept) | RoleIf(version.overwritten, kOverwritten) |
         RoleIf(!IsShared(version) && !filled_by_opaque_[version.blob], kOwned);
}

template <typename Dtype>
bool Runner<Dtype>::IsVisible(const BlobVersion& root) const {
  return listed_[root.blob] || parts_.blobs[root.blob]->data()->handed_out() || IsShared(root);
}

// By a call of ShareData that was not the runner's.
template <typename Dtype>
bool Runner<Dtype>::IsShared(const BlobVersion& root) const {
  return parts_.blobs[root.blob]->data().use_count() > versions_.sharers_of_blob[root.blob];
}

// A top whose own memory was handed out keeps that, and gets copies.
template <typename Dtype>
bool Runner<Dtype>::IsAlias(int layer, int top) const {
  const int version = versions_.of_tops[layer][top];
  const shared_ptr<SyncedMemory>& memory = parts_.tops[layer][top]->data();
  return versions_.all[version].root != version &&
         (memory == parts_.bottoms[layer][0]->data() || !memory->handed_out());
}

// What an opaque layer has read or written stays for its backward pass.
template <typename Dtype>
bool Runner<Dtype>::IsConsumed(int version, Step piece) const {
  const BlobVersion& root = versions_.RootOf(version);
  return root.writer < piece.first && root.last_reader <= piece.last && !root.overwritten &&
         !IsVisible(root) &&
         (!options_.records_tape || (parts_.facts[root.writer].lowers && !root.has_opaque_reader));
}

template <typename Dtype>
ProgramKey Runner<Dtype>::KeyOf(const Segment<Dtype>& segment, Step piece) const {
  ProgramKey key;
  const Device* const device = parts_.layers[piece.first]->context().device();
  key.Add(&device, 1);
  const bool options[] = {options_.records_tape, options_.consumes_tape, options_.recompute};
  key.Add(options, std::size(options));
  key.Add(piece.first);
  key.Add(piece.last);
  key.Add(segment.roles.data(), segment.roles.size());
  const auto add_shape = [&](const Blob<Dtype>& blob) {
    key.Add(blob.dims().rank());
    key.Add(blob.dims().begin(), blob.dims().rank());
  };
  for (int layer = piece.first; layer <= piece.last; ++layer) {
    for (size_t i = 0; i < parts_.bottoms[layer].size(); ++i) {
      if (versions_.all[versions_.of_bottoms[layer][i]].writer < piece.first) {
        add_shape(*parts_.bottoms[layer][i]);
        key.Add(static_cast<int>(parts_.bottoms[layer][i]->type()));
      }
    }
    for (const auto& weight : parts_.layers[layer]->blobs()) {
      const SyncedMemory* const memory = weight->data().get();  // Tells which weights are shared.
      key.Add(&memory, 1);
      add_shape(*weight);
    }
  }
  return key;
}

// The caller cannot see the Splits that were inserted before a range, and may have reshaped the
// blob that one of them shows.
template <typename Dtype>
void Runner<Dtype>::CatchUpSplits(int first, int last) {
  for (int layer = first; layer <= last && first > 0; ++layer) {
    for (size_t i = 0; i < parts_.bottoms[layer].size(); ++i) {
      const int split = versions_.all[versions_.of_bottoms[layer][i]].writer;
      if (split < first && parts_.facts[split].inserted) {
        const Blob<Dtype>& shown = *parts_.bottoms[layer][i];
        const Blob<Dtype>& written = *parts_.bottoms[split][0];
        if (shown.data() != written.data() || shown.dims() != written.dims()) {
          lowerables_[split] != nullptr ? ForwardLowered({split, split}) : ForwardOpaque(split);
        }
      }
    }
  }
}

template <typename Dtype>
void Runner<Dtype>::ForwardOpaque(int id) {
  Layer<Dtype>& layer = *parts_.layers[id];
  InLayer(parts_.definition(id), [&] {
    layer.ComputeTops(parts_.bottoms[id], parts_.tops[id],
                      options_.records_tape && expects_backward_ && backward_.layers[id]);
  });
  if (!options_.records_tape) {
    layer.Forget();
  }
  for (size_t i = 0; i < parts_.bottoms[id].size(); ++i) {
    if (IsConsumed(versions_.of_bottoms[id][i], {id, id})) {
      parts_.bottoms[id][i]->data()->Release();
    }
  }
  if (observer_) {
    observer_(id);
  }
}

template <typename Dtype>
void Runner<Dtype>::ForwardLowered(Step piece) {
  Segment<Dtype> segment = ForwardSegment(piece);
  InSegment(parts_, piece.first, segment, [&] {
    const auto program = programs_.Get(KeyOf(segment, piece), segment.members.size(), [&] {
      return CompileForward(TraceLayers(&segment), segment.roles, options_);
    });
    RunForward(program, parts_.layers[piece.first]->context(), ProgressOf(piece, nullptr),
               &segment);
  });
}

template <typename Dtype>
void Runner<Dtype>::BackwardOpaque(int id) {
  const Blobs<Dtype>& bottom = parts_.bottoms[id];
  const Blobs<Dtype>& top = parts_.tops[id];
  // Such a layer need not write all of a diff. What it leaves is zero.
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (backward_.bottoms[id][i] && bottom[i]->diff().unique() &&
        !parts_.wiring.InPlace(id, parts_.wiring.bottoms[id][i])) {
      bottom[i]->diff()->Discard();
    }
  }
  if (backward_.layers[id] && !(on_request_ && DiffsAreZero(top))) {
    InLayer(parts_.definition(id),
            [&] { parts_.layers[id]->Backward(top, backward_.bottoms[id], bottom); });
  }
  if (observer_) {
    observer_(id);
  }
}

template <typename Dtype>
void Runner<Dtype>::BackwardLowered(Step piece, const std::function<void(int)>& finished,
                                    Roles weight_roles) {
  Segment<Dtype> segment = BackwardSegment(piece, weight_roles);
  InSegment(parts_, piece.first, segment, [&] {
    RunBackward(parts_.layers[piece.first]->context(), options_, ProgressOf(piece, finished),
                &segment);
  });
}

template <typename Dtype>
Progress Runner<Dtype>::ProgressOf(Step piece, const std::function<void(int)>& finished) const {
  const auto by_member = [first = piece.first](const std::function<void(int)>& by_layer) {
    return by_layer ? [&by_layer, first](int member) { by_layer(first + member); }
                    : std::function<void(int)>();
  };
  return {by_member(observer_), by_member(finished)};
}

DOPPIO_INSTANTIATE(Runner);
template void InSegment(const NetParts<float>&, int, const Segment<float>&, FunctionRef<void()>);
template void InSegment(const NetParts<double>&, int, const Segment<double>&, FunctionRef<void()>);

}  // namespace caffe
