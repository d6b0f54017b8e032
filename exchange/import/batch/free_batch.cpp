#include "exchange/import/batch/free_batch.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "exchange/conversion_errors.hpp"
#include "exchange/import/batch/rewriter.hpp"
#include "exchange/import/batch/rules.hpp"
#include "exchange/import/simplifying.hpp"

namespace caffe::from_onnx {
namespace {

// The first size of the first input that has one, if that is fixed; else 0.
int64_t FixedBatchOf(const Model& model) {
  for (const ModelInput& input : model.inputs) {
    if (input.declared && input.declared->rank() > 1) {
      return std::max<int64_t>((*input.declared)[0], 0);
    }
  }
  return 0;
}

bool HasBatch(const ModelInput& input, int64_t batch) {
  return input.declared && input.declared->rank() > 0 && (*input.declared)[0] == batch;
}

// Puts an Expand of the first item in the place of each such constant.
void StoreRepeatsOnce(int64_t batch, Model* model) {
  const Outlines outlines = OutlinesOf(*model);
  std::set<Name> joined;  // Those whose first axis is the result's, and that are no product's.
  for (const Node& node : model->graph.node()) {
    for (const Name& input : node.input()) {
      if (IsOneOf(OpOf(node), {"Add", "Concat", "Div", "Mul", "Sub"}) && !input.empty() &&
          outlines.at(input).shape.rank() == outlines.at(node.output(0)).shape.rank()) {
        joined.insert(input);
      }
    }
  }
  google::protobuf::RepeatedPtrField<Node> nodes;
  std::map<Name, Name> expanded;
  for (const Name& name : joined) {
    const Constant* const constant = model->FindConstant(name);
    if (constant != nullptr && constant->trains && constant->value.rank() > 2 &&
        constant->value.size(0) == batch && RepeatsAlong(0, constant->value)) {
      Tensor& value = model->constants.at(name).value;
      const Name shape = model->AddConstant(Integers(value.shape().begin(), value.shape().end()));
      value = value.Slice(0, 0, 1).Clone();
      *nodes.Add() = model->NewNode(name, "Expand", {name, shape});
      expanded[name] = nodes.rbegin()->output(0);
    }
  }
  for (Node& node : *model->graph.mutable_node()) {
    ReplaceReads(expanded, &node);
    *nodes.Add() = std::move(node);
  }
  model->graph.mutable_node()->Swap(&nodes);
}

constexpr int64_t kFactor = 3;

Outlines OutlinesOfLargerBatch(Model model) {
  const int64_t batch = FixedBatchOf(model);
  for (ModelInput& input : model.inputs) {
    if (HasBatch(input, batch)) {
      input.shape[0] *= kFactor;
    }
  }
  return OutlinesOf(model);
}

// The rules see one batch size, at which a size of 1 may stand for several things.
void RequireShapesFollow(const BatchRewriter& rewriter, const Outlines& before,
                         const Model& freed) {
  const Outlines after = OutlinesOfLargerBatch(freed);
  for (const Node& node : freed.graph.node()) {
    const Name& value = node.output(0);
    if (const std::optional<BatchAxis> place = rewriter.PlaceOf(value);
        place && before.count(value) > 0) {
      const Shape& shape = before.at(value).shape;
      DOPPIO_REQUIRE(after.at(value).shape == shape.With(place->axis, shape[place->axis] * kFactor),
                     "{} does not follow it.", Describe(node));
    }
  }
}

// A Reshape with a -1 fits a larger batch even where its first size is the old one, and then joins
// the items. The outputs show that.
bool HidesItsBatch(const Outlines& larger, const Model& model) {
  const Outlines declared = OutlinesOf(model);
  const auto has_fixed_sizes = [&](const Node& node) {
    return OpOf(node) == "Reshape" && model.Setting(InputOf(node, 1)).defined();
  };
  const auto stays = [&](const Name& output) {
    const Shape& shape = declared.at(output).shape;
    return shape.rank() > 0 && shape[0] == FixedBatchOf(model) &&
           larger.at(output).shape.rank() > 0 && larger.at(output).shape[0] == shape[0];
  };
  return std::any_of(model.graph.node().begin(), model.graph.node().end(), has_fixed_sizes) &&
         std::any_of(model.graph.output().begin(), model.graph.output().end(), stays);
}

// Whether the model takes other batch sizes as it is. If it only seems to, its inputs refuse them.
bool TakesOtherBatches(int64_t batch, Model* model) {
  Outlines larger;
  if (!ConversionErrors().Try("", [&] { larger = OutlinesOfLargerBatch(*model); })) {
    return false;
  }
  const bool hides = HidesItsBatch(larger, *model);
  for (ModelInput& input : model->inputs) {
    input.needs_its_batch = hides && HasBatch(input, batch);
  }
  return !hides;
}

void Free(int64_t batch, Model* model) {
  const Outlines outlines = OutlinesOf(*model);
  Model freed = *model;
  freed.graph.clear_node();
  BatchRewriter rewriter(batch, outlines, &freed);
  for (const ModelInput& input : model->inputs) {
    if (HasBatch(input, batch)) {
      rewriter.AddInput(input.name);
    }
  }
  for (const Node& node : model->graph.node()) {
    At(Describe(node), [&] { AddForAnyBatch(node, &rewriter); });
  }
  RemoveUnused(&freed);
  RequireShapesFollow(rewriter, outlines, freed);
  Simplify(OutlinesOf(freed), &freed);
  *model = std::move(freed);
}

}  // namespace

std::map<std::string, Shape> ShapesAtFixedBatch(std::map<std::string, Shape> given,
                                                const Model& model) {
  const int64_t batch = FixedBatchOf(model);
  for (const ModelInput& input : model.inputs) {
    const bool is_first = &input == model.inputs.data();
    const auto shape = given.find(given.count(input.name) > 0 || !is_first ? input.name : "");
    if (batch > 0 && HasBatch(input, batch) && shape != given.end() && shape->second.rank() > 0) {
      shape->second[0] = batch;
    }
  }
  return given;
}

std::string FreeBatch(Model* model) {
  const int64_t batch = FixedBatchOf(*model);
  if (batch == 0) {
    return "";
  }
  if (batch > 1) {
    StoreRepeatsOnce(batch, model);
  }
  try {
    Free(batch, model);
    return "";
  } catch (const Error& error) {
    return TakesOtherBatches(batch, model) ? "" : error.what();
  }
}

}  // namespace caffe::from_onnx
