#include "framework/running/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/sharing.hpp"
#include "framework/packed_weights.hpp"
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
    if (segment.current_layer < 0) {
      throw;
    }
    const LayerParameter& layer = parts.definition(first + segment.current_layer);
    throw error.InLayer(layer.name(), Describe(layer));
  }
}

template <typename Dtype>
Runner<Dtype>::Runner(const NetParts<Dtype>* parts, bool fuse)
    : parts_(*parts), blobs_(parts), programs_(0) {
  options_.fuse = fuse;
  NoteNewLayers();
  ShareViews();
}

// A layer may outlive its net, and should not keep all the net's values.
template <typename Dtype>
Runner<Dtype>::~Runner() {
  for (Lowerable* lowerable : lowerables_) {
    if (lowerable != nullptr) {
      lowerable->last_pass().tape = nullptr;
    }
  }
}

template <typename Dtype>
void Runner<Dtype>::Adopt(Layer<Dtype>* layer, std::shared_ptr<Runtime> runtime) {
  layer->runtime_ = std::move(runtime);
}

template <typename Dtype>
void Runner<Dtype>::NoteNewLayers() {
  programs_ = ProgramCache<ForwardProgram>(kProgramsKept * parts_.layers.size());
  vector<const LayerParameter*> definitions(parts_.wiring.layer_count());
  for (int id = 0; id < parts_.wiring.layer_count(); ++id) {
    definitions[id] = &parts_.definition(id);
  }
  never_packed_ = WeightsOfMixedUse(definitions);
  lowerables_.clear();
  for (int id = 0; id < parts_.wiring.layer_count(); ++id) {
    Layer<Dtype>* const layer = parts_.layers[id].get();
    lowerables_.push_back(parts_.facts[id].lowers ? dynamic_cast<Lowerable*>(layer) : nullptr);
    layer->overwritten_later_.clear();
    for (const int version : blobs_.versions().of_tops[id]) {
      layer->overwritten_later_.push_back(blobs_.versions().all[version].overwritten);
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
  options_.fuse ? blobs_.ListOnly(blobs) : blobs_.ListAll();
  options_.records_tape = !forward_only;
  options_.consumes_tape = options_.fuse;
}

template <typename Dtype>
void Runner<Dtype>::KeepAll() {
  blobs_.ListAll();
  options_.records_tape = true;
  options_.consumes_tape = false;
}

template <typename Dtype>
Tensor Runner<Dtype>::Forward(int first, int last) {
  CatchUpSplits(first, last);
  Tensor loss;
  const auto add = [&](const Tensor& term) {
    if (term.defined()) {
      loss = loss.defined() ? kernels::Add(parts_.layers[first]->context(), loss, term) : term;
    }
  };
  for (const Step piece : PiecesOf(first, last)) {
    try {
      lowerables_[piece.first] != nullptr ? ForwardLowered(piece) : ForwardOpaque(piece.first);
    } catch (const NeedsData&) {
      // Nothing of the piece has run, and it is now cut at that layer.
      add(Forward(piece.first, piece.last));
      continue;
    }
    for (int id = piece.first; id <= piece.last; ++id) {
      add(parts_.layers[id]->WeightedLoss(parts_.tops[id]));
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
  const vector<bool> tied = blobs_.TiedLayers({first, last});
  const auto joins = [&](int layer) {
    return parts_.facts[layer].lowers && !parts_.facts[layer].data_dependent_shape &&
           !lowerables_[layer]->reads_data() && (tied.empty() || !tied[layer - first]);
  };
  // Losses are added up after each piece.
  const auto has_overwritten_loss = [&](int id) {
    const Layer<Dtype>& layer = *parts_.layers[id];
    for (int top = 0; top < static_cast<int>(parts_.tops[id].size()); ++top) {
      if (layer.loss(top) != 0 && layer.overwritten_later(top)) {
        return true;
      }
    }
    return false;
  };
  vector<Step> pieces;
  for (int layer = first; layer <= last; ++layer) {
    if (layer > first && joins(layer) && joins(layer - 1) && !has_overwritten_loss(layer - 1)) {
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
    const bool trains = Trains(id);
    segment.Append(
        layer, lowerables_[id], parts_.bottoms[id], parts_.tops[id],
        [&](int i) {
          return RoleIf(blobs_.IsConsumed(id, i, piece, options_.records_tape), kConsumed) |
                 (trains ? GradientRoles(id, i) : 0);
        },
        [&](int i) {
          return blobs_.OfTop(id, i, piece) |
                 (trains ? blobs_.OfDiff(parts_.wiring.tops[id][i]) : 0);
        },
        [&](int i) {
          return RoleIf(trains && layer->param_propagate_down(i), kGradient) |
                 RoleIf((!trains || on_request_) && never_packed_.count({id, i}) == 0, kPackable) |
                 RoleIf(options_.records_tape && layer->blobs()[i]->data()->handed_out(),
                        kHandedOut);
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
        [&](int i) { return runs ? blobs_.OfDiff(parts_.wiring.tops[id][i]) : 0; },
        [&](int i) {
          return RoleIf(runs && layer->param_propagate_down(i), kGradient) | weight_roles;
        });
  }
  return segment;
}

template <typename Dtype>
Roles Runner<Dtype>::GradientRoles(int layer, int bottom) const {
  return RoleIf(backward_.bottoms[layer][bottom], kGradient) |
         blobs_.OfDiff(parts_.wiring.bottoms[layer][bottom]);
}

template <typename Dtype>
bool Runner<Dtype>::Trains(int layer) const {
  return options_.records_tape && expects_backward_ && backward_.layers[layer];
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
      if (blobs_.versions().WriterOf(layer, i) < piece.first) {
        const Blob<Dtype>& input = *parts_.bottoms[layer][i];
        add_shape(input);
        key.Add(static_cast<int>(input.type()));
        key.Add(static_cast<int>(input.shape_knowledge()));
        if (input.shape_knowledge() == ShapeKnowledge::kData) {
          const Tensor elements = input.tensor().To(input.type());
          key.Add(static_cast<const char*>(elements.raw_data()), elements.bytes());
        }
      }
    }
    for (const auto& weight : parts_.layers[layer]->blobs()) {
      const SyncedMemory* const memory = weight->data().get();  // Tells which weights are shared.
      key.Add(&memory, 1);
      add_shape(*weight);
    }
  }
  for (size_t slot = 0; slot < segment.blobs.size(); ++slot) {
    if ((segment.roles[slot] & kPackable) == 0) {
      continue;
    }
    const Blob<Dtype>& weight = *segment.blobs[slot];
    if (const kernels::Rounding input = PackedInputRounding(weight.data().get(), weight.dims());
        input.narrows()) {
      key.Add(static_cast<int>(slot));
      key.Add(&input.scale, 1);
      key.Add(input.zero_point);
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
      const int split = blobs_.versions().WriterOf(layer, i);
      if (split < first && parts_.facts[split].inserted && blobs_.ViewIsStale(split)) {
        lowerables_[split] != nullptr ? ForwardLowered({split, split}) : ForwardOpaque(split);
      }
    }
  }
}

template <typename Dtype>
void Runner<Dtype>::ForwardOpaque(int id) {
  const bool may_go_backward = options_.records_tape && backward_.layers[id];
  InLayer(parts_.definition(id), [&] {
    parts_.layers[id]->ComputeTops(parts_.bottoms[id], parts_.tops[id], Trains(id),
                                   may_go_backward);
  });
  for (int i = 0; i < static_cast<int>(parts_.bottoms[id].size()); ++i) {
    if (blobs_.IsConsumed(id, i, {id, id}, options_.records_tape)) {
      parts_.bottoms[id][i]->data()->Release();
    }
  }
  if (observer_) {
    observer_(id);
  }
}

template <typename Dtype>
void Runner<Dtype>::ForwardLowered(Step piece) {
  for (int id = piece.first; id <= piece.last; ++id) {
    parts_.layers[id]->overwritten_.clear();  // What a call of its own Forward has left.
  }
  Segment<Dtype> segment = ForwardSegment(piece);
  InSegment(parts_, piece.first, segment, [&] {
    const auto compile = [&] {
      return CompileForward(TraceLayers(&segment), segment.roles, options_);
    };
    const auto program =
        lowerables_[piece.first]->reads_data()
            ? CompileForward(TraceWithData(&segment), segment.roles, options_)
            : programs_.Get(KeyOf(segment, piece), segment.members.size(), compile);
    Progress progress = ProgressOf(piece, nullptr);
    progress.shaped = [&] { blobs_.ShareViews(piece); };
    RunForward(program, parts_.layers[piece.first]->context(), progress, &segment);
  });
}

template <typename Dtype>
void Runner<Dtype>::BackwardOpaque(int id) {
  const Blobs<Dtype>& bottom = parts_.bottoms[id];
  const Blobs<Dtype>& top = parts_.tops[id];
  const bool gets_nothing = on_request_ && DiffsAreZero(top);
  // Such a layer need not write all of a diff. What it leaves is zero.
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (backward_.bottoms[id][i] && gets_nothing) {
      bottom[i]->diff()->Clear();
    } else if (backward_.bottoms[id][i] && bottom[i]->diff().unique() &&
               !parts_.wiring.InPlace(id, parts_.wiring.bottoms[id][i])) {
      bottom[i]->diff()->Discard();
    }
  }
  if (backward_.layers[id] && !gets_nothing) {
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
  return {nullptr, by_member(observer_), by_member(finished)};
}

DOPPIO_INSTANTIATE(Runner);
template void InSegment(const NetParts<float>&, int, const Segment<float>&, FunctionRef<void()>);
template void InSegment(const NetParts<double>&, int, const Segment<double>&, FunctionRef<void()>);

}  // namespace caffe
