#include "framework/running/backward.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/check.hpp"
#include "framework/factored_gradient.hpp"
#include "framework/packed_weights.hpp"
#include "framework/running/tape.hpp"
#include "framework/running/tracing.hpp"
#include "graph/passes/fold.hpp"

namespace caffe {
namespace {

// Whether the member's tape is of a pass over blobs of the shapes that it has now.
template <typename Dtype>
bool HasTape(const Segment<Dtype>& segment, int index) {
  const auto& member = segment.members[index];
  const LastPass& pass = member.lowerable->last_pass();
  if (pass.tape == nullptr) {
    return false;
  }
  const Trace& trace = pass.tape->forward->trace;
  const TracedLayer& traced = trace.layers[pass.position];
  const int shift = traced.first_bottom - member.first_bottom;
  if (traced.first_top != member.first_top + shift ||
      traced.first_weight != member.first_weight + shift ||
      traced.end_slot != member.end_slot + shift) {
    return false;
  }
  for (int slot = traced.first_bottom; slot < traced.end_slot; ++slot) {
    const auto found = pass.tape->found_shapes.find(slot);
    const Shape& then = found != pass.tape->found_shapes.end()
                            ? found->second
                            : trace.graph.type(trace.slots[slot].value).shape;
    if (segment.blobs[slot - shift]->dims() != then) {
      return false;
    }
  }
  return true;
}

// The tape of a forward pass that would have left the member's blobs as they are.
template <typename Dtype>
std::shared_ptr<Tape> TapeFromBlobs(const Segment<Dtype>& segment, int index,
                                    const CompileOptions& options) {
  const auto& member = segment.members[index];
  const auto from = segment.blobs.begin();
  const auto no_roles = [](int /*index*/) { return Roles{0}; };
  const auto of_top = [&](int top) {
    return RoleIf(member.layer->overwritten_later(top), kOverwritten);
  };
  Segment<Dtype> alone;
  alone.Append(member.layer, member.lowerable,
               Blobs<Dtype>(from + member.first_bottom, from + member.first_top),
               Blobs<Dtype>(from + member.first_top, from + member.first_weight), no_roles, of_top,
               no_roles);
  const auto tape = std::make_shared<Tape>();
  tape->forward = std::make_shared<ForwardProgram>(TraceWithData(&alone), options);
  const Trace& trace = tape->forward->trace;
  for (size_t i = 0; i < alone.blobs.size(); ++i) {
    const Blob<Dtype>& blob = *alone.blobs[i];
    const Slot& slot = trace.slots[i];
    DOPPIO_REQUIRE(blob.dims() == trace.graph.type(slot.value).shape,
                   "its top is {}, but its bottoms now give {}. Run Forward before Backward.",
                   blob.dims(), trace.graph.type(slot.value).shape);
    // A top that only shows a bottom adds nothing.
    if (slot.blob >= 0 && !slot.overwritten && !blob.data()->released() &&
        graph::WithoutIdentities(trace.graph, slot.value) == slot.value) {
      tape->forward->PutOnTape(slot.value, 0);
      tape->values.push_back({blob.tensor()});
      tape->forward->PutOnTape(slot.real, 0);
      tape->values.push_back({slot.real == slot.value ? blob.tensor() : blob.data_tensor()});
    }
    tape->versions.push_back(blob.data()->version());
  }
  return tape;
}

bool SameSmallValues(const Tensor& a, const Tensor& b) {
  return a.defined() && a.count() <= kLargestCopiedWeight && a.device() == nullptr &&
         b.device() == nullptr && b.Is(Layout::kPlain) &&
         std::memcmp(a.raw_data(), b.raw_data(), a.bytes()) == 0;
}

// The members from `first` to `last`, which are those from `position` on of one tape.
template <typename Dtype>
class BackwardRun {
 public:
  BackwardRun(const Context& context, Segment<Dtype>* segment, int first, int last, Tape* tape,
              int position)
      : context_(context),
        segment_(*segment),
        first_(first),
        last_(last),
        tape_(*tape),
        forward_(*tape->forward),
        position_(position),
        blobs_(segment->blobs.data() + segment->members[first].first_bottom),
        roles_(segment->roles.begin() + segment->members[first].first_bottom,
               segment->roles.begin() + segment->members[last].end_slot) {}

  void Run(const Progress& progress) {
    NoteWhatChanged();
    const std::shared_ptr<BackwardProgram> backward = Compiled();
    const std::vector<graph::Program::Step>& steps = backward->program.steps();
    const auto member_of = [&](size_t step) {
      return step < steps.size() ? std::max(first_, first_ + steps[step].origin.first - position_)
                                 : -1;
    };
    std::vector<graph::Operand> inputs = ReadInputs(*backward);
    DropOldValues(*backward);
    int unfinished = last_;
    segment_.current_layer = member_of(0);
    backward->program.Run(
        context_, std::move(inputs),
        [&](int port, const graph::Call& values) { Deliver(backward->ports[port], values); },
        [&](int step) {
          segment_.current_layer = -1;
          if (progress.ran) {
            progress.ran(member_of(step));
          }
          const int highest = first_ + std::max(backward->unfinished[step], -1);
          if (progress.finished && highest < unfinished) {
            unfinished = highest;
            progress.finished(highest + 1);
          }
          segment_.current_layer = member_of(step + 1);
        });
  }

 private:
  void NoteWhatChanged() {
    const Trace& trace = forward_.trace;
    const int first_slot = trace.layers[position_].first_bottom;
    for (int position = position_; position <= position_ + last_ - first_; ++position) {
      const TracedLayer& layer = trace.layers[position];
      for (int slot = layer.first_bottom; slot < layer.end_slot; ++slot) {
        const Blob<Dtype>& blob = *blobs_[slot - first_slot];
        const bool is_top = slot >= layer.first_top && slot < layer.first_weight;
        const bool changed =
            !trace.slots[slot].overwritten && blob.data()->version() != tape_.versions[slot] &&
            (slot < layer.first_weight || DiffersFromTape(blob, trace.slots[slot]));
        roles_[slot - first_slot] |=
            RoleIf(changed, kChanged) | RoleIf(is_top && blob.diff()->known_zero(), kZeroDiff);
      }
    }
  }

  // Memory that was handed out has a new version each time, and is seldom written.
  bool DiffersFromTape(const Blob<Dtype>& weight, const Slot& slot) const {
    const auto entry = forward_.tape_index.find(slot.value);
    return entry != forward_.tape_index.end() &&
           !SameSmallValues(tape_.values[entry->second].tensor, weight.data_tensor());
  }

  std::shared_ptr<BackwardProgram> Compiled() {
    ProgramKey key;
    key.Add(position_);
    key.Add(last_ - first_);
    key.Add(roles_.data(), roles_.size());
    int current_layer = -1;
    try {
      return forward_.backward_programs.Get(key, last_ - first_ + 1, [&] {
        return CompileBackward(forward_, position_, position_ + last_ - first_, roles_.data(),
                               &current_layer);
      });
    } catch (const Error&) {
      segment_.current_layer = first_ + std::max(current_layer, 0);
      throw;
    }
  }

  std::vector<graph::Operand> ReadInputs(const BackwardProgram& backward) {
    std::vector<graph::Operand> inputs;
    inputs.reserve(backward.program.operand_count());
    segment_.current_layer = last_;
    for (const InputSource source : backward.sources) {
      graph::Operand& input = inputs.emplace_back(graph::Operand{Read(source)});
      if (source.kind == InputSource::kWeight && RoundsFilters(context_, input.tensor.type())) {
        input.rounded =
            KeptFilters(context_, input.tensor.shape(), blobs_[source.index]->data().get());
      }
    }
    return inputs;
  }

  Tensor Read(InputSource source) const {
    if (source.kind == InputSource::kTape) {
      DOPPIO_REQUIRE(source.index >= 0,
                     "Backward needs a forward pass before it, at the blobs' present shapes.");
      const graph::Operand& saved = tape_.values[source.index];
      DOPPIO_REQUIRE(saved.tensor.defined() || saved.prepared != nullptr,
                     "Backward needs a forward pass before it. With its outputs listed, a net runs "
                     "each layer backward only once for each forward pass, from the top down.");
      return saved.prepared != nullptr ? saved.prepared->Restore() : saved.tensor;
    }
    const Blob<Dtype>& blob = *blobs_[source.index];
    if (source.kind == InputSource::kDiff) {
      return blob.diff()->Snapshot(blob.dims(), ElementTypeOf<Dtype>());
    }
    if (source.kind == InputSource::kWeight) {
      return context_.Plain(blob.tensor());
    }
    return source.kind == InputSource::kExactData ? blob.tensor() : blob.data_tensor();
  }

  // Memory that ShareDiff gave to a second blob is not this pass's to drop.
  void DropOldValues(const BackwardProgram& backward) {
    for (const int slot : backward.stale_diffs) {
      if (blobs_[slot]->diff().unique()) {
        blobs_[slot]->diff()->Release();
      }
    }
    for (const int slot : backward.zero_diffs) {
      blobs_[slot]->diff()->Clear();
    }
    for (size_t i = 0; i < forward_.tape.size() && forward_.options.consumes_tape; ++i) {
      const int layer = forward_.tape[i].lowest_layer;
      if (layer >= position_ && layer <= position_ + last_ - first_) {
        tape_.values[i] = {};
      }
    }
  }

  void Deliver(Port port, const graph::Call& values) {
    Blob<Dtype>& blob = *blobs_[port.index];
    if (port.kind == Port::kDiff) {
      blob.set_diff(values[0]);
    } else if (values.size() == 2) {
      AddFactors(context_, {values[0], values[1]}, blob.diff().get());
    } else {
      blob.add_diff(context_, values[0]);
    }
  }

  const Context& context_;
  Segment<Dtype>& segment_;
  int first_;
  int last_;
  Tape& tape_;
  ForwardProgram& forward_;
  int position_;
  Blob<Dtype>* const* blobs_;  // By slot, from the first of the first member, as are the roles.
  std::vector<Roles> roles_;
};

}  // namespace

template <typename Dtype>
void RunBackward(const Context& context, const CompileOptions& options, const Progress& progress,
                 Segment<Dtype>* segment) {
  const auto pass_of = [&](int member) -> const LastPass& {
    return segment->members[member].lowerable->last_pass();
  };
  for (int last = static_cast<int>(segment->members.size()) - 1; last >= 0;) {
    int first = last;
    segment->current_layer = last;
    if (HasTape(*segment, last)) {
      const std::shared_ptr<Tape> tape = pass_of(last).tape;
      while (first > 0 && pass_of(first - 1).tape == tape && HasTape(*segment, first - 1)) {
        --first;
      }
      BackwardRun<Dtype>(context, segment, first, last, tape.get(), pass_of(first).position)
          .Run(progress);
    } else if (std::any_of(segment->roles.begin() + segment->members[last].first_bottom,
                           segment->roles.begin() + segment->members[last].end_slot,
                           [](Roles roles) { return roles & kGradient; })) {
      const std::shared_ptr<Tape> tape = TapeFromBlobs(*segment, last, options);
      BackwardRun<Dtype>(context, segment, last, last, tape.get(), 0).Run(progress);
    }
    segment->current_layer = -1;
    if (progress.finished) {
      progress.finished(first);
    }
    last = first - 1;
  }
}

template void RunBackward(const Context&, const CompileOptions&, const Progress&, Segment<float>*);
template void RunBackward(const Context&, const CompileOptions&, const Progress&, Segment<double>*);

}  // namespace caffe
