#include <cmath>
#include <utility>

#include "exchange/axes.hpp"
#include "exchange/import/idioms/idioms.hpp"
#include "layers/operators/node.hpp"

namespace caffe::from_onnx {
namespace {

// A key whose score is this or less gets no weight, beside any that is not masked.
constexpr double kMaskedScore = -1e9;
// In nodes, from the product to the softmax.
constexpr int kLongestWay = 6;

Integers LastTwoSwapped(Integers order) {
  std::swap(order.end()[-1], order.end()[-2]);
  return order;
}

Integers OrderOf(const Node& transpose, int rank) {
  const Shape order = operators::AxesOf(AttributesOf(transpose).Ints("perm"), rank);
  Integers reversed = Positions(0, rank);
  std::reverse(reversed.begin(), reversed.end());
  return order.rank() > 0 ? Integers(order.begin(), order.end()) : reversed;
}

// Follows MatMul(weights, values) up to the product of the queries and the keys.
class AttentionMatch {
 public:
  AttentionMatch(const Node& last, const GraphIndex& graph, Model* model)
      : last_(last), graph_(graph), model_(*model), rank_(graph.ShapeOf(last.output(0)).rank()) {}

  Nodes Find() && {
    const Name weights = PastDropout(PastNanGuard(PastDropout(PastRegrouping(last_.input(0)))));
    const Node* const softmax = Step(weights, "Softmax", /*readers=*/guarded_ ? 2 : 1);
    if (softmax == nullptr || (rank_ != 3 && rank_ != 4) ||
        graph_.ShapeOf(last_.input(0)).rank() != rank_) {
      return {};
    }
    const int axes = graph_.ShapeOf(weights).rank();
    scores_ = graph_.ShapeOf(last_.input(0));
    const Name unmasked = PastRegrouping(PastMasks(PastRegrouping(softmax->input(0))));
    const Node* const product = Step(PastFactors(unmasked, true), "MatMul");
    if (product == nullptr || graph_.ShapeOf(product->output(0)) != scores_ ||
        operators::AxisOf(AttributesOf(*softmax).Int("axis", -1), axes) != axes - 1) {
      return {};
    }
    const Name queries = PastFactors(product->input(0), false);
    const Name columns = PastFactors(product->input(1), false);
    if (!FitEachOther(queries, columns, last_.input(1)) || !std::isfinite(scale_)) {
      return {};
    }
    return Write(queries, Keys(columns));
  }

 private:
  // The maker of a value that only the idiom reads.
  const Node* Step(const Name& value, const char* op, int readers = 1) const {
    const Node* const maker = graph_.MakerOf(value, op);
    return maker != nullptr && graph_.ReaderCount(value) == readers ? maker : nullptr;
  }

  // Products of three axes have the heads in their first, and part them for a mask.
  Name PastRegrouping(const Name& value) {
    const Node* const reshape = rank_ == 3 ? Step(value, "Reshape") : nullptr;
    if (reshape == nullptr) {
      return value;
    }
    const Shape& before = graph_.ShapeOf(reshape->input(0));
    const Shape& after = graph_.ShapeOf(value);
    const Shape& parted = before.rank() == 4 ? before : after;
    const Shape& joined = before.rank() == 4 ? after : before;
    if (parted.rank() != 4 || joined != Shape{parted.count(0, 2), parted[2], parted[3]} ||
        (heads_ > 0 && heads_ != parted[1])) {
      return value;
    }
    heads_ = parted[1];
    return reshape->input(0);
  }

  Name PastDropout(const Name& weights) {
    const Node* const dropout = Step(weights, "Dropout");
    if (dropout == nullptr || dropout->output_size() > 1 || dropout_ != 0) {
      return weights;
    }
    const std::optional<double> ratio =
        InputOf(*dropout, 1).empty() ? 0.5 : graph_.Number(dropout->input(1));
    dropout_ = static_cast<float>(ratio.value_or(0));
    return ratio ? dropout->input(0) : weights;
  }

  // PyTorch gives a query that sees no key weights of 0, as Attention does.
  Name PastNanGuard(const Name& weights) {
    const Node* const choice = Step(weights, "Where");
    const Node* const test = choice != nullptr ? Step(choice->input(0), "IsNaN") : nullptr;
    guarded_ = test != nullptr && test->input(0) == choice->input(2) &&
               graph_.Number(choice->input(1)) == 0;
    return guarded_ ? choice->input(2) : weights;
  }

  // Whether the value is the product of the queries and the keys, or that with factors and masks.
  bool LeadsToProduct(const Name& value, int depth = 0) const {
    const Node* const maker = graph_.MakerOf(value);
    if (maker == nullptr || graph_.ShapeOf(value).count() != scores_.count() ||
        !graph_.HasOneReader(value) || depth > kLongestWay) {
      return false;
    }
    return OpOf(*maker) == "MatMul" ||
           (IsOneOf(OpOf(*maker), {"Add", "Div", "Mul", "Reshape", "Where"}) &&
            std::any_of(maker->input().begin(), maker->input().end(),
                        [&](const Name& input) { return LeadsToProduct(input, depth + 1); }));
  }

  Name PastMasks(const Name& scores, int depth = 0) {
    if (const Node* const sum = Step(scores, "Add"); sum != nullptr && depth <= kLongestWay) {
      const int side = LeadsToProduct(sum->input(0)) ? 0 : 1;
      mask_axes_ = graph_.ShapeOf(scores).rank();
      AddMask(sum->input(1 - side));
      return PastMasks(sum->input(side), depth + 1);
    }
    if (const Node* const choice = Step(scores, "Where")) {
      const int side = LeadsToProduct(choice->input(1)) ? 1 : 2;
      if (graph_.Number(choice->input(3 - side)).value_or(0) <= kMaskedScore) {
        mask_axes_ = graph_.ShapeOf(scores).rank();
        Names inputs(choice->input().begin(), choice->input().end());
        inputs[side] = model_.AddConstant(Tensor::FromVector<float>({}, {0}));
        mask_shape_ = BroadcastShapes(mask_shape_, graph_.ShapeOf(inputs[0]));
        mask_shape_ = BroadcastShapes(mask_shape_, graph_.ShapeOf(inputs[3 - side]));
        const Name terms = Add("Where", inputs);
        if (std::isfinite(*graph_.Number(inputs[3 - side]))) {
          replacing_mask_ = terms;
          replacing_rank_ =
              std::max(graph_.ShapeOf(inputs[0]).rank(), graph_.ShapeOf(inputs[3 - side]).rank());
        }
        JoinMask(terms);
        return choice->input(side);
      }
    }
    return scores;
  }

  void AddMask(const Name& terms) {
    mask_shape_ = BroadcastShapes(mask_shape_, graph_.ShapeOf(terms));
    JoinMask(terms);
  }

  void JoinMask(const Name& terms) { mask_ = mask_.empty() ? terms : Add("Add", {mask_, terms}); }

  // A factor may also be worked out from the size of a head.
  std::optional<double> Factor(const Name& value) {
    const Tensor& elements = graph_.outlines().at(value).elements;
    if (graph_.model().FindConstant(value) != nullptr || !elements.defined() ||
        elements.count() != 1) {
      return graph_.Number(value);
    }
    computed_ = true;
    return elements.Item();
  }

  Name PastFactors(const Name& value, bool of_scores, int depth = 0) {
    const Node* const step = graph_.MakerOf(value);
    if (step == nullptr || depth > kLongestWay || !IsOneOf(OpOf(*step), {"Div", "Mul"}) ||
        (of_scores && !graph_.HasOneReader(value))) {
      return value;
    }
    const bool divides = OpOf(*step) == "Div";
    for (int side = 0; side < (divides ? 1 : 2); ++side) {
      if (graph_.ShapeOf(step->input(side)) != graph_.ShapeOf(value)) {
        continue;
      }
      if (const std::optional<double> factor = Factor(step->input(1 - side))) {
        scale_ *= divides ? 1 / *factor : *factor;
        return PastFactors(step->input(side), of_scores, depth + 1);
      }
    }
    return value;
  }

  bool FitEachOther(const Name& queries, const Name& columns, const Name& values) {
    const Shape& q = graph_.ShapeOf(queries);
    const Shape& k = graph_.ShapeOf(columns);
    const Shape& v = graph_.ShapeOf(values);
    if (q.rank() != rank_ || k.rank() != rank_ || v.rank() != rank_ || scores_.count() == 0 ||
        IsInteger(graph_.outlines().at(values).type)) {
      return false;
    }
    const bool is_usual_scale = std::abs(scale_ * std::sqrt(q[rank_ - 1]) - 1) < 1e-6;
    return q.Sub(0, rank_ - 2) == k.Sub(0, rank_ - 2) &&
           q.Sub(0, rank_ - 2) == v.Sub(0, rank_ - 2) && (is_usual_scale || !computed_) &&
           (mask_.empty() ||
            (mask_shape_.rank() > 0 && mask_shape_.end()[-1] == scores_[rank_ - 1]));
  }

  Name Keys(const Name& columns) {
    const Node* const transpose = graph_.MakerOf(columns, "Transpose");
    const Name& source = transpose != nullptr ? transpose->input(0) : columns;
    const Integers unchanged = Positions(0, rank_);
    const Integers order =
        LastTwoSwapped(transpose != nullptr ? OrderOf(*transpose, rank_) : unchanged);
    if (order == unchanged) {
      return source;
    }
    Name keys = Add("Transpose", {source});
    SetAttribute("perm", &nodes_.back())->mutable_ints()->Add(order.begin(), order.end());
    return keys;
  }

  // Gives a value of three axes its heads, of which there is one unless a mask parted them.
  Name WithHeads(const Name& x) {
    if (mask_axes_ != 4) {
      return Add("Unsqueeze", {x, model_.AddConstant(Integers{1})});
    }
    return Add("Reshape", {x, SizesAfter({-1, heads_}, x, 1)});
  }

  Name WithoutHeads(const Name& x) {
    if (mask_axes_ != 4) {
      return Add("Squeeze", {x, model_.AddConstant(Integers{1})});
    }
    return Add("Reshape", {x, SizesAfter({-1}, x, 2)});
  }

  // `first`, and then the sizes of x from the axis `start` on.
  Name SizesAfter(const Integers& first, const Name& x, int start) {
    const Name rest = Add("Shape", {x});
    SetAttribute("start", &nodes_.back())->set_i(start);
    Name sizes = Add("Concat", {model_.AddConstant(first), rest});
    SetAttribute("axis", &nodes_.back())->set_i(0);
    return sizes;
  }

  // A mask that replaces all the scores of a query gives it even weights, whatever the product is.
  // One that is added does the same for a query of zeros.
  Name ZeroWhereMasked(const Name& queries, const Name& mask) {
    const Name zero = model_.AddConstant(Tensor::FromVector<float>({}, {0}));
    const Name largest = Add("ReduceMax", {mask, model_.AddConstant(Integers{-1})});
    return Add("Where", {Add("Less", {largest, zero}), zero, queries});
  }

  Name WithHeadsIfItLacks(const Name& mask, int rank) {
    return mask_axes_ == 3 && rank == 3 ? WithHeads(mask) : mask;
  }

  Nodes Write(const Name& queries, const Name& keys) {
    Names inputs = {queries, keys, last_.input(1)};
    for (Name& input : inputs) {
      input = rank_ == 3 ? WithHeads(input) : input;
    }
    if (!mask_.empty()) {
      inputs.push_back(WithHeadsIfItLacks(mask_, mask_shape_.rank()));
    }
    if (replacing_rank_ > 0) {
      inputs[0] = ZeroWhereMasked(inputs[0], WithHeadsIfItLacks(replacing_mask_, replacing_rank_));
    }
    const Name result = Add("Attention", inputs);
    if (!computed_) {
      SetAttribute("scale", &nodes_.back())->set_f(static_cast<float>(scale_));
    }
    if (rank_ == 3) {
      WithoutHeads(result);
    }
    nodes_.back().set_output(0, last_.output(0));
    if (dropout_ > 0) {
      model_.attention_dropout[rank_ == 3 ? result : last_.output(0)] = dropout_;
    }
    return std::move(nodes_);
  }

  Name Add(const char* op, const Names& inputs) {
    nodes_.push_back(model_.NewNode(StandInFor(last_, op, {}).name(), op, inputs));
    return nodes_.back().output(0);
  }

  const Node& last_;
  const GraphIndex& graph_;
  Model& model_;
  const int rank_;
  Shape scores_;
  Nodes nodes_;
  Name mask_;  // To add to the scores.
  Shape mask_shape_;
  Name replacing_mask_;  // The part of it that stands for a Where with a finite number.
  int replacing_rank_ = 0;
  int mask_axes_ = 0;  // Of the scores, where they meet the mask.
  int64_t heads_ = 0;  // If a Reshape has parted them.
  double scale_ = 1;
  bool computed_ = false;
  bool guarded_ = false;
  float dropout_ = 0;
};

}  // namespace

Nodes AsTranspose(const Node& last, const GraphIndex& graph, Model* /*model*/) {
  static const Pattern kBetweenReshapes = Operator(
      "Reshape", {Operator("Transpose", {Operator("Reshape", {Anything("x")}).Named("joined")})});
  const std::vector<Roles> matches = graph.Matches(kBetweenReshapes, last.output(0));
  if (matches.empty()) {
    return {};
  }
  const Shape& x = graph.ShapeOf(matches[0].at("x"));
  const int rank = x.rank();
  if (rank != 4 || graph.ShapeOf(matches[0].at("joined")) != Shape{x.count(0, 2), x[2], x[3]} ||
      OrderOf(*graph.MakerOf(last.input(0)), 3) != Integers{0, 2, 1} ||
      graph.ShapeOf(last.output(0)) != Shape{x[0], x[1], x[3], x[2]} || x[2] == 1 || x[3] == 1) {
    return {};
  }
  Node node = StandInFor(last, "Transpose", {matches[0].at("x")});
  const Integers order = LastTwoSwapped(Positions(0, rank));
  SetAttribute("perm", &node)->mutable_ints()->Add(order.begin(), order.end());
  return {node};
}

Nodes AsAttention(const Node& last, const GraphIndex& graph, Model* model) {
  return OpOf(last) == "MatMul" ? AttentionMatch(last, graph, model).Find() : Nodes();
}

}  // namespace caffe::from_onnx
