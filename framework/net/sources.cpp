#include "framework/net/sources.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "framework/dataset.hpp"
#include "framework/definition/describe.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"

namespace caffe {
namespace {

// What a blob is made from. Data layers are given by their places in the net.
struct Lineage {
  void Add(const Lineage& other) {
    sources.insert(other.sources.begin(), other.sources.end());
    labels.insert(other.labels.begin(), other.labels.end());
    parts.insert(other.parts.begin(), other.parts.end());
    is_learnt = is_learnt || other.is_learnt;
  }

  // Sources that both have were brought together earlier, perhaps as separate items.
  void NoteMeeting(const Lineage& other) {
    for (const int first : sources) {
      for (const int second : other.sources) {
        if (other.sources.count(first) == 0 || sources.count(second) == 0) {
          parts.insert({{first, second}, {second, first}});
        }
      }
    }
  }

  std::set<int> sources;
  std::set<int> labels;                 // The sources of which a top other than the first is used.
  std::set<std::pair<int, int>> parts;  // Sources that meet in one item, in both orders.
  bool is_learnt = false;               // Whether it has passed through weights.
};

std::string SourcePathOf(const LayerParameter& layer) {
  return layer.data_param().source() + layer.hdf5_data_param().source() +
         layer.image_data_param().root_folder() + layer.image_data_param().source();
}

template <typename Dtype>
class SourceMatcher {
 public:
  explicit SourceMatcher(const Net<Dtype>& net) : net_(net), lineages_(net.blobs().size()) {}

  void Run() {
    for (int layer = 0; layer < static_cast<int>(net_.layers().size()); ++layer) {
      Lineage inputs;
      for (const int bottom : net_.bottom_ids(layer)) {
        if (!JoinsBatches(layer)) {
          inputs.NoteMeeting(lineages_[bottom]);
        }
        inputs.Add(lineages_[bottom]);
      }
      if (IsLossOrMetric(layer)) {
        for (const int source : inputs.labels) {
          InLayer(definition(layer), [&] { dataset(source)->RequireLabels(); });
        }
        JoinParts(inputs);
        MatchTargets(layer);
      }
      inputs.is_learnt = inputs.is_learnt || !net_.layers()[layer]->blobs().empty();
      const vector<int>& tops = net_.top_ids(layer);
      for (const int top : tops) {
        lineages_[top] = inputs;
        if (dataset(layer) != nullptr) {
          lineages_[top] = {{layer}, top == tops[0] ? std::set<int>() : std::set{layer}, {}};
        }
      }
    }
    for (const std::set<int>& group : groups_) {
      for (const int source : group) {
        InLayer(definition(source),
                [&] { dataset(source)->SynchronizeWith(dataset(*group.begin())); });
      }
    }
  }

 private:
  const LayerParameter& definition(int layer) const { return net_.layers()[layer]->layer_param(); }
  ReadsDataset* dataset(int layer) const {
    return dynamic_cast<ReadsDataset*>(net_.layers()[layer].get());
  }

  bool IsLossOrMetric(int layer) const {
    bool has_weight = false;
    for (size_t top = 0; top < net_.top_ids(layer).size(); ++top) {
      has_weight = has_weight || net_.layers()[layer]->loss(top) != 0;
    }
    return has_weight || IsKind(definition(layer), LayerKind::kLoss) ||
           IsKind(definition(layer), LayerKind::kClassificationMetric);
  }

  bool JoinsBatches(int layer) const {
    if (!IsKind(definition(layer), LayerKind::kConcatenation)) {
      return false;
    }
    const ConcatParameter& concat = definition(layer).concat_param();
    return concat.has_concat_dim()
               ? concat.concat_dim() == 0
               : concat.axis() == 0 || concat.axis() == -net_.top_vecs()[layer][0]->num_axes();
  }

  // Such as colour and depth. Layers that each bring their own labels, or that read one source, are
  // meant to differ, as the two sides of a siamese net do.
  void JoinParts(const Lineage& inputs) {
    for (const auto& [first, second] : inputs.parts) {
      if (inputs.labels.count(second) == 0 &&
          SourcePathOf(definition(first)) != SourcePathOf(definition(second))) {
        Join(first, second);
      }
    }
  }

  // The predictions are the first bottom that is learnt, or else the first.
  void MatchTargets(int loss) {
    const vector<int>& bottoms = net_.bottom_ids(loss);
    const auto learnt = std::find_if(bottoms.begin(), bottoms.end(),
                                     [&](int bottom) { return lineages_[bottom].is_learnt; });
    const size_t predictions = learnt == bottoms.end() ? 0 : learnt - bottoms.begin();
    for (size_t i = 0; i < bottoms.size(); ++i) {
      const std::set<int>& inputs = lineages_[bottoms[predictions]].sources;
      const Lineage& targets = lineages_[bottoms[i]];
      const bool is_paired_in_the_net = std::includes(
          targets.sources.begin(), targets.sources.end(), inputs.begin(), inputs.end());
      for (const int source : targets.sources) {
        if (!targets.is_learnt && !is_paired_in_the_net && inputs.count(source) == 0) {
          const bool is_whole =
              targets.labels.count(source) == 0 &&
              net_.bottom_vecs()[loss][i]->dims().count() == ItemsOf(source).count();
          JoinTargets(source, inputs, KindOfTargets(loss, predictions, i), is_whole);
        }
      }
    }
  }

  Targets KindOfTargets(int loss, size_t predictions, size_t targets) const {
    const Shape& scores = net_.bottom_vecs()[loss][predictions]->dims();
    const Shape& truth = net_.bottom_vecs()[loss][targets]->dims();
    if (scores.rank() < 3 || truth.rank() < 3) {
      return Targets::kPerItem;
    }
    const Shape plane = truth.Sub(truth.rank() - 2);
    if (plane != scores.Sub(scores.rank() - 2) || plane[0] < 2 || plane[1] < 2) {
      return Targets::kPerItem;
    }
    // A blend of 0 and 1 rounds to one of them.
    return scores.count() > 2 * truth.count() ? Targets::kClassPerPixel : Targets::kPerPixel;
  }

  const Shape& ItemsOf(int source) const { return net_.top_vecs()[source][0]->dims(); }

  // Whether both give images, of one height and width.
  bool HaveOneSize(int first, int second) const {
    const Shape& a = ItemsOf(first);
    const Shape& b = ItemsOf(second);
    return a.rank() == 4 && b.rank() == 4 && a.Sub(2) == b.Sub(2) && a[2] > 1 && a[3] > 1;
  }

  // A batch may be joined from several sets, so the targets need only fit one of the inputs.
  // `is_whole` says that the loss reads all of the source's first top, in whatever shape.
  void JoinTargets(int source, const std::set<int>& inputs, Targets targets, bool is_whole) {
    size_t misfits = 0;
    for (const int input : inputs) {
      Join(input, source);
      try {
        const bool is_flat_mask =
            targets == Targets::kPerItem && is_whole && HaveOneSize(input, source);
        InLayer(definition(source), [&] {
          dataset(source)->RequireSynchronizedWith(dataset(input),
                                                   is_flat_mask ? Targets::kPerPixel : targets);
        });
      } catch (const Error&) {
        if (++misfits == inputs.size()) {
          throw;
        }
      }
    }
  }

  void Join(int first, int second) {
    std::set<int> joined = {first, second};
    for (auto group = groups_.begin(); group != groups_.end();) {
      const bool overlaps = group->count(first) + group->count(second) > 0;
      if (overlaps) {
        joined.insert(group->begin(), group->end());
      }
      group = overlaps ? groups_.erase(group) : group + 1;
    }
    groups_.push_back(joined);
  }

  const Net<Dtype>& net_;
  vector<Lineage> lineages_;      // By blob.
  vector<std::set<int>> groups_;  // Of sources that draw alike.
};

}  // namespace

template <typename Dtype>
void MatchSourcesToLosses(const Net<Dtype>& net) {
  SourceMatcher<Dtype>(net).Run();
}

template void MatchSourcesToLosses(const Net<float>&);
template void MatchSourcesToLosses(const Net<double>&);

}  // namespace caffe
