#include "framework/running/forward.hpp"

#include <algorithm>
#include <utility>

#include "base/device.hpp"
#include "framework/packed_weights.hpp"
#include "framework/running/tape.hpp"
#include "framework/running/tracing.hpp"

namespace caffe {
namespace {

template <typename Dtype>
class ForwardRun {
 public:
  ForwardRun(const std::shared_ptr<ForwardProgram>& forward, const Context& context,
             Segment<Dtype>* segment)
      : forward_(*forward),
        trace_(forward->trace),
        context_(context),
        segment_(*segment),
        tape_{forward, std::vector<graph::Operand>(forward->tape.size()), {}, {}, {}} {}

  void Run(const Progress& progress) {
    LeaveOldTapes();
    std::vector<graph::Operand> inputs = ReadInputs();
    ShapeTops(trace_, segment_);
    if (progress.shaped) {
      progress.shaped();
    }
    DropOldValues();
    const std::vector<graph::Program::Step>& steps = forward_.program.steps();
    const auto layer_of = [&](size_t step) {
      return step < steps.size() ? steps[step].origin.first : -1;
    };
    size_t next = 0;
    segment_.current_layer = layer_of(next);
    try {
      forward_.program.Run(
          context_, std::move(inputs),
          [&](int port, const graph::Call& values) { Deliver(forward_.ports[port], values); },
          [&](int step) {
            next = step + 1;
            if (progress.ran) {
              progress.ran(layer_of(step));
            }
            segment_.current_layer = layer_of(next);
          });
    } catch (...) {
      // The caller may fix the cause, and go on from the layer that failed.
      int finished = static_cast<int>(segment_.members.size());
      for (; next < steps.size(); ++next) {
        finished = std::min(finished, layer_of(next));
      }
      ZeroUnwrittenTops();
      HandOutTape(finished);
      throw;
    }
    HandOutTape(static_cast<int>(segment_.members.size()));
  }

 private:
  void LeaveOldTapes() {
    std::vector<std::weak_ptr<Tape>> left;
    for (const auto& member : segment_.members) {
      LastPass& pass = member.lowerable->last_pass();
      if (pass.tape != nullptr) {
        pass.tape->is_latest[pass.position] = false;
        if (left.empty() || left.back().lock() != pass.tape) {
          left.push_back(pass.tape);
        }
        pass.tape = nullptr;
      }
    }
    for (const std::weak_ptr<Tape>& each : left) {
      if (const std::shared_ptr<Tape> tape = each.lock()) {
        tape->Trim();
      }
    }
  }

  std::vector<graph::Operand> ReadInputs() {
    // Every layer draws its random numbers, whichever outputs are wanted.
    graph::Tensors states;
    for (const auto& read : trace_.state_readers) {
      states.push_back(read());
    }
    std::vector<graph::Operand> inputs;
    inputs.reserve(forward_.program.operand_count());
    segment_.current_layer = 0;
    for (size_t i = 0; i < forward_.sources.size(); ++i) {
      const InputSource source = forward_.sources[i];
      if (source.kind == InputSource::kState) {
        inputs.push_back({states[source.index]});
        continue;
      }
      while (segment_.members[segment_.current_layer].end_slot <= source.index) {
        ++segment_.current_layer;
      }
      if (Device::AnyOpen()) {
        segment_.blobs[source.index]->MoveDataTo(context_.device());
      }
      inputs.push_back(source.kind == InputSource::kWeight
                           ? ReadWeight(source.index, forward_.program.inputs()[i].takes_prepared)
                           : graph::Operand{ReadData(source)});
    }
    return inputs;
  }

  Tensor ReadData(InputSource source) const {
    const Blob<Dtype>& blob = *segment_.blobs[source.index];
    if (source.kind == InputSource::kExactData) {
      return blob.tensor();
    }
    const Slot& slot = trace_.slots[source.index];
    const Tensor data = blob.data_tensor();
    // A handle on the tape would cost a caller who writes through a pointer new memory at each
    // pass.
    const bool copied = blob.data()->written_by_pointer() &&
                        (slot.overwritten || forward_.tape_index.count(slot.real) > 0);
    return copied ? data.Clone(Layout::kPlain, context_.allocator) : data;
  }

  graph::Operand ReadWeight(int slot, const graph::Operation* takes_prepared) {
    const Blob<Dtype>& blob = *segment_.blobs[slot];
    SyncedMemory& memory = *blob.data();
    if (blob.type() != trace_.real_type) {
      return {context_.Plain(blob.tensor()), nullptr, memory.version()};
    }
    const bool steady = takes_prepared != nullptr && (segment_.roles[slot] & kPackable) != 0;
    if (steady) {
      PrepareIfSteady(slot, *takes_prepared);
      if (auto prepared = PackedWeightsOf(&memory); prepared && prepared->shape() == blob.dims()) {
        return {Tensor(), std::move(prepared), memory.version(), steady};
      }
    }
    const Tensor weight = blob.dims().count() <= kLargestCopiedWeight
                              ? memory.Snapshot(blob.dims(), trace_.real_type)
                              : blob.data_tensor();
    graph::Operand operand = {context_.Plain(weight), nullptr, memory.version(), steady};
    if (takes_prepared != nullptr && weight.rank() >= 2 && RoundsFilters(context_, weight.type())) {
      operand.rounded = RoundedFilters(context_, operand.tensor, operand.version, &memory);
    }
    return operand;
  }

  // Weights that a second pass finds unchanged are likely to stay so.
  void PrepareIfSteady(int slot, const graph::Operation& reader) {
    const auto& member = segment_.members[segment_.current_layer];
    auto& histories = member.lowerable->last_pass().weights;
    histories.resize(member.end_slot - member.first_weight, {0, 0});
    LastPass::WeightHistory& history = histories[slot - member.first_weight];
    const Blob<Dtype>& blob = *segment_.blobs[slot];
    const uint64_t version = blob.data()->version();
    history = {version, history.version == version ? history.passes_unchanged + 1 : 0};
    if (history.passes_unchanged == 1 && PackedWeightsOf(blob.data().get()) == nullptr) {
      if (auto prepared = reader.Prepare(context_, context_.Plain(blob.data_tensor()))) {
        PackIfUnchanged(std::move(prepared), version, blob.data().get());
      }
    }
  }

  // The new values then reuse their memory.
  void DropOldValues() {
    for (size_t slot = 0; slot < segment_.blobs.size(); ++slot) {
      if ((segment_.roles[slot] & kOwned) != 0) {
        segment_.blobs[slot]->data()->Discard();
      }
      if ((segment_.roles[slot] & (kOwned | kConsumed)) != 0) {
        segment_.blobs[slot]->data()->Release();
      }
    }
  }

  // So that the caller can write them.
  void ZeroUnwrittenTops() {
    for (size_t slot = 0; slot < segment_.blobs.size(); ++slot) {
      if ((segment_.roles[slot] & kKept) != 0 && segment_.blobs[slot]->data()->released()) {
        segment_.blobs[slot]->data()->Discard();
      }
    }
  }

  void Deliver(Port port, const graph::Call& values) {
    const Tensor& value = values[0];
    if (port.kind == Port::kData) {
      Blob<Dtype>& top = *segment_.blobs[port.index];
      if (top.dims() != value.shape()) {
        top.Resize(value.shape());
        tape_.found_shapes[port.index] = value.shape();
      }
      top.set_data(value);
    } else if (port.kind == Port::kWeight && value.device() != nullptr) {
      segment_.blobs[port.index]->set_data(value);  // All of a GPU's memory is one arena.
    } else if (port.kind == Port::kWeight) {
      // A copy, so that the weight stays outside the net's working memory.
      segment_.blobs[port.index]->mutable_data_tensor().CopyFrom(value);
    } else if (port.kind == Port::kState) {
      trace_.state_writers[port.index].write(value);
    } else if (port.kind == Port::kTape) {
      graph::Operand& saved = tape_.values[port.index] = values.operand(0);
      // A value may be a view of an input.
      if (trace_.graph.producer(forward_.tape[port.index].value) >= 0) {
        saved.tensor = Settled(saved.tensor);
      }
    }
  }

  // To the first `layers`.
  void HandOutTape(int layers) {
    if (!forward_.options.records_tape) {
      return;
    }
    tape_.is_latest.assign(layers, true);
    tape_.layers_when_trimmed = layers;
    tape_.versions.reserve(segment_.blobs.size());
    for (const Blob<Dtype>* blob : segment_.blobs) {
      tape_.versions.push_back(blob->data()->version());
    }
    const auto tape = std::make_shared<Tape>(std::move(tape_));
    for (int position = 0; position < layers; ++position) {
      LastPass& pass = segment_.members[position].lowerable->last_pass();
      pass.tape = tape;
      pass.position = position;
    }
  }

  ForwardProgram& forward_;
  const Trace& trace_;
  const Context& context_;
  Segment<Dtype>& segment_;
  Tape tape_;
};

}  // namespace

template <typename Dtype>
void RunForward(const std::shared_ptr<ForwardProgram>& forward, const Context& context,
                const Progress& progress, Segment<Dtype>* segment) {
  ForwardRun<Dtype>(forward, context, segment).Run(progress);
}

template void RunForward(const std::shared_ptr<ForwardProgram>&, const Context&, const Progress&,
                         Segment<float>*);
template void RunForward(const std::shared_ptr<ForwardProgram>&, const Context&, const Progress&,
                         Segment<double>*);

}  // namespace caffe
