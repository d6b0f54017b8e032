#include "framework/running/tracing.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/packed_weights.hpp"
#include "graph/evaluator.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

// Enough for sizes, axes and what is made of them, and little to compute at each Reshape.
constexpr int64_t kLargestForeseen = 1024;

template <typename Dtype>
class Tracer final : public ValueReader {
 public:
  Tracer(Segment<Dtype>* segment, bool has_data) : segment_(*segment), has_data_(has_data) {
    trace_.real_type = ElementTypeOf<Dtype>();
    trace_.slots.reserve(segment->blobs.size());
  }

  Trace& Run() {
    for (int index = 0; index < static_cast<int>(segment_.members.size()); ++index) {
      segment_.current_layer = index;
      trace_.graph.set_origin({index, index});
      AddLayer(segment_.members[index]);
    }
    segment_.current_layer = -1;
    return trace_;
  }

  // For a trace that will be compiled.
  Trace RunForProgram() {
    Run();
    trace_.context = segment_.members.front().layer->context();
    for (const auto& [value, source] : trace_.sources) {
      if (source.kind == InputSource::kWeight && (segment_.roles[source.index] & kPackable) != 0 &&
          trace_.graph.type(value).shape.rank() >= 2) {
        const Blob<Dtype>& blob = *segment_.blobs[source.index];
        trace_.frozen_weights[value] = PackedInputRounding(blob.data().get(), blob.dims());
      }
    }
    return std::move(trace_);
  }

  bool IsKnownFromShapes(graph::Value value) override {
    return evaluator_.FollowsFrom(value.id(), [&](int input) {
      const InputSource source = trace_.sources.at(input);
      return (source.kind == InputSource::kData || source.kind == InputSource::kExactData) &&
             segment_.blobs[source.index]->shape_knowledge() == ShapeKnowledge::kData;
    });
  }

  Tensor Read(graph::Value value) override {
    if (!IsKnownFromShapes(value)) {
      segment_.members[segment_.current_layer].lowerable->set_reads_data();
      if (!has_data_) {
        throw NeedsData();
      }
    }
    return evaluator_.Evaluate(value.id(), [&](int input) {
      const InputSource source = trace_.sources.at(input);
      DOPPIO_REQUIRE(source.kind != InputSource::kState,
                     "a size or a condition depends on random numbers that it draws itself.");
      const Blob<Dtype>& blob = *segment_.blobs[source.index];
      return source.kind == InputSource::kData ? blob.data_tensor() : blob.tensor();
    });
  }

 private:
  using Member = typename Segment<Dtype>::Member;

  // What a blob holds at this point of the trace.
  struct Content {
    int number;
    int value = graph::kNoValue;
    int real = graph::kNoValue;  // Made on demand.
  };

  void AddLayer(const Member& member) {
    for (int slot = member.first_bottom; slot < member.first_top; ++slot) {
      AddBottom(slot);
    }
    for (int slot = member.first_top; slot < member.first_weight; ++slot) {
      trace_.slots.push_back({ContentOf(slot).number});
      trace_.slots.back().overwritten = (segment_.roles[slot] & kOverwritten) != 0;
    }
    for (int slot = member.first_weight; slot < member.end_slot; ++slot) {
      AddWeight(slot);
    }
    trace_.layers.push_back({trace_.graph.node_count(), 0, member.first_bottom, member.first_top,
                             member.first_weight, member.end_slot});
    Lowering lowering(&trace_, this);
    member.lowerable->Lower(lowering);
    trace_.layers.back().end_node = trace_.graph.node_count();
    for (int slot = member.first_top; slot < member.first_weight; ++slot) {
      WriteTop(member, slot);
    }
    for (int slot = member.first_weight; slot < member.end_slot; ++slot) {
      if (trace_.slots[slot].next != graph::kNoValue) {
        updated_[segment_.blobs[slot]->data().get()] = trace_.slots[slot].next;
      }
    }
  }

  Content& ContentOf(int slot) {
    const int number = static_cast<int>(contents_.size());
    return contents_.try_emplace(segment_.blobs[slot], Content{number}).first->second;
  }

  int AddInput(const graph::Type& type, InputSource source) {
    const graph::Value value = source.kind == InputSource::kWeight ? trace_.graph.AddWeight(type)
                                                                   : trace_.graph.AddInput(type);
    trace_.sources[value.id()] = source;
    return value.id();
  }

  void AddBottom(int slot) {
    const Blob<Dtype>& blob = *segment_.blobs[slot];
    Content& content = ContentOf(slot);
    if (content.value == graph::kNoValue) {
      content.real = AddInput({blob.dims(), trace_.real_type}, {InputSource::kData, slot});
      content.value = blob.type() == trace_.real_type
                          ? content.real
                          : AddInput({blob.dims(), blob.type()}, {InputSource::kExactData, slot});
    } else if (content.real == graph::kNoValue) {
      content.real = graph::Cast(trace_.graph.value(content.value), trace_.real_type).id();
    }
    trace_.slots.push_back({content.number, content.value, content.real});
  }

  // Layers that share statistics each see what the one before has made of them.
  void AddWeight(int slot) {
    const Blob<Dtype>& blob = *segment_.blobs[slot];
    const auto updated = updated_.find(blob.data().get());
    const int value = updated != updated_.end()
                          ? graph::Reshape(trace_.graph.value(updated->second), blob.dims()).id()
                          : AddInput({blob.dims(), blob.type()}, {InputSource::kWeight, slot});
    trace_.slots.push_back({-1, value, value});
  }

  void WriteTop(const Member& member, int slot) {
    Slot& top = trace_.slots[slot];
    DOPPIO_REQUIRE(top.value != graph::kNoValue, "it does not compute its top number {}.",
                   slot - member.first_top + 1);
    const graph::Type type = trace_.graph.type(top.value);
    top.foreseen = !member.lowerable->reads_data() && type.shape.count() <= kLargestForeseen &&
                   IsKnownFromShapes(trace_.graph.value(top.value));
    for (int input = member.first_bottom; input < member.first_top; ++input) {
      Slot& bottom = trace_.slots[input];
      const Shape& before = trace_.graph.type(bottom.value).shape;
      DOPPIO_REQUIRE(bottom.blob != top.blob || before.count() == type.shape.count(),
                     "it cannot run in place, as it turns {} into {}. Give its top a new name.",
                     before, type.shape);
      bottom.overwritten = bottom.overwritten || bottom.blob == top.blob;
      // If Reshape wrote its elements, a Forward after that would apply the layer twice.
      top.foreseen = top.foreseen && bottom.blob != top.blob;
    }
    Content& content = ContentOf(slot);
    content = {content.number, top.value, graph::kNoValue};
    // What was written through a pointer into a blob of integers is not rounded by a view of it.
    if ((segment_.roles[slot] & kAlias) != 0 && type.element != trace_.real_type) {
      const graph::Value real = trace_.graph.value(trace_.slots[member.first_bottom].real);
      content.real = graph::Identity(graph::Reshape(real, type.shape)).id();
    }
  }

  Segment<Dtype>& segment_;
  bool has_data_;
  Trace trace_;
  graph::Evaluator evaluator_{&trace_.graph};
  std::unordered_map<const Blob<Dtype>*, Content> contents_;
  std::unordered_map<const SyncedMemory*, int> updated_;
};

}  // namespace

template <typename Dtype>
Trace TraceLayers(Segment<Dtype>* segment) {
  return Tracer<Dtype>(segment, /*has_data=*/false).RunForProgram();
}

template <typename Dtype>
Trace TraceWithData(Segment<Dtype>* segment) {
  return Tracer<Dtype>(segment, /*has_data=*/true).RunForProgram();
}

template <typename Dtype>
void InferTops(Segment<Dtype>* segment) {
  const auto& layer = segment->members.front();
  const auto blobs = segment->blobs.begin();
  const auto give_up = [&] {
    std::for_each(blobs + layer.first_top, blobs + layer.first_weight,
                  [](Blob<Dtype>* top) { top->set_shape_knowledge(ShapeKnowledge::kNothing); });
  };
  if (std::any_of(blobs, blobs + layer.first_top, [](const Blob<Dtype>* bottom) {
        return bottom->shape_knowledge() == ShapeKnowledge::kNothing;
      })) {
    give_up();
    return;
  }
  try {
    Tracer<Dtype> tracer(segment, /*has_data=*/false);
    Trace& trace = tracer.Run();
    ShapeTops(trace, *segment);
    for (int slot = layer.first_top; slot < layer.first_weight; ++slot) {
      if (trace.slots[slot].foreseen && (segment->roles[slot] & kAlias) == 0) {
        blobs[slot]->set_data(tracer.Read(trace.graph.value(trace.slots[slot].value)));
      }
    }
  } catch (const NeedsData&) {
    give_up();
  }
}

template <typename Dtype>
void ShapeTops(const Trace& trace, const Segment<Dtype>& segment) {
  for (const TracedLayer& layer : trace.layers) {
    for (int slot = layer.first_top; slot < layer.first_weight; ++slot) {
      Blob<Dtype>& top = *segment.blobs[slot];
      const graph::Type& type = trace.graph.type(trace.slots[slot].value);
      top.Resize(type.shape);
      top.set_type(type.element);
      top.set_shape_knowledge(trace.slots[slot].foreseen ? ShapeKnowledge::kData
                                                         : ShapeKnowledge::kShape);
      if ((segment.roles[slot] & kAlias) != 0) {
        top.ShareData(*segment.blobs[layer.first_bottom]);
      }
    }
  }
}

template Trace TraceLayers(Segment<float>*);
template Trace TraceLayers(Segment<double>*);
template Trace TraceWithData(Segment<float>*);
template Trace TraceWithData(Segment<double>*);
template void InferTops(Segment<float>*);
template void InferTops(Segment<double>*);
template void ShapeTops(const Trace&, const Segment<float>&);
template void ShapeTops(const Trace&, const Segment<double>&);

}  // namespace caffe
