#include "exchange/export/free_sizes.hpp"

#include <algorithm>
#include <set>

#include "exchange/export/size_trials.hpp"
#include "exchange/unique_names.hpp"

namespace caffe::to_onnx {
namespace {

// More axes of one size than this change together or not at all, to keep the trials few.
constexpr size_t kMostToTellApart = 8;

// The steps and streams of the first recurrent layer; no axes if there is none.
Shape SequenceShape(const Net<float>& net) {
  for (size_t i = 0; i < net.layers().size(); ++i) {
    const std::string& type = net.layers()[i]->layer_param().type();
    if (type == "LSTM" || type == "RNN") {
      return net.bottom_vecs()[i][1]->dims();
    }
  }
  return {};
}

// Of images and volumes, else -1.
int ChannelAxis(const Shape& input) {
  constexpr int64_t kMostColours = 4;
  const int last = input.rank() - 1;
  if (input.rank() < 4) {
    return -1;
  }
  return input[last] <= kMostColours && input[1] > kMostColours ? last : 1;
}

const char* WordFor(const Shape& input, int axis) {
  const int after = input.rank() - 1 - axis - (ChannelAxis(input) > axis ? 1 : 0);
  if (axis == 0) {
    return "batch";
  }
  if (input.rank() < 4) {
    return "length";
  }
  return after == 0 ? "width" : (after == 1 ? "height" : "depth");
}

class DimensionSearch {
 public:
  DimensionSearch(Net<float>* net, Outlines* outlines)
      : net_(*net), outlines_(*outlines), trials_(net, outlines) {
    for (int axis = 0; axis < kMaxBlobAxes; ++axis) {
      for (const int id : net->input_blob_indices()) {
        if (axis < trials_.shape(id).rank() && axis != ChannelAxis(trials_.shape(id))) {
          open_.emplace_back(id, axis);
        }
      }
    }
  }

  void Run() {
    FreeStreamsAndSteps(SequenceShape(net_));
    // Each search takes a few passes over the net.
    for (size_t i = 0; i < 2 * kMaxDynamicDimensions && !open_.empty(); ++i) {
      FreeWithOthers(open_.front());
    }
    trials_.Accepts({}, 0);
  }

 private:
  // The open axes of that size. An `axis` of -1 stands for any but the first.
  InputAxes OpenAxes(int axis, int64_t size) const {
    InputAxes found;
    std::copy_if(open_.begin(), open_.end(), std::back_inserter(found), [&](InputAxis each) {
      return trials_.size(each) == size && (axis < 0 ? each.second > 0 : each.second == axis);
    });
    return found;
  }

  void Close(const InputAxes& axes) {
    const std::set<InputAxis> closed(axes.begin(), axes.end());
    const auto is_closed = [&](InputAxis each) { return closed.count(each) > 0; };
    open_.erase(std::remove_if(open_.begin(), open_.end(), is_closed), open_.end());
  }

  bool TryToFree(const InputAxes& axes, const char* word) {
    if (axes.empty() || outlines_.dimension_names.size() == kMaxDynamicDimensions) {
      return false;
    }
    const std::optional<int64_t> growth = trials_.LargeGrowth(axes);
    if (growth) {
      trials_.AddDimension(axes, *growth, names_.Take(word));
      Close(axes);
      std::copy_if(axes.begin(), axes.end(), std::back_inserter(lengths_),
                   [&](InputAxis each) { return each.second > 0; });
    }
    return growth.has_value();
  }

  // A static input has the streams first, and all other inputs have them second.
  void FreeStreamsAndSteps(const Shape& sequence) {
    if (sequence.rank() != 2) {
      return;
    }
    InputAxes streams;
    for (const int id : net_.input_blob_indices()) {
      const Shape& shape = trials_.shape(id);
      if (shape.rank() > 1 && shape[1] == sequence[1]) {
        streams.emplace_back(id, 1);
      } else if (shape.rank() > 0 && shape[0] == sequence[1]) {
        streams.emplace_back(id, 0);
      }
    }
    TryToFree(streams, "batch");
    TryToFree(OpenAxes(0, sequence[0]), "steps");
  }

  // Whether `axes` can change by themselves, but only serve to be looked up in. A padding mask is
  // such in many models, and goes with the input before it.
  bool AreOnlyLookedUp(const InputAxes& axes, int64_t growth) {
    return trials_.Accepts(axes, growth) && !trials_.ChangedResults();
  }

  // The fewest from the start of `alike` that need not have the size of the others.
  InputAxes IndependentPart(const InputAxes& alike) {
    if (alike.size() < 2 || alike.size() > kMostToTellApart) {
      return alike;
    }
    const std::optional<int64_t> growth = trials_.LargeGrowth(alike);
    for (auto cut = alike.begin() + 1; cut != alike.end(); ++cut) {
      InputAxes first(alike.begin(), cut);
      const InputAxes rest(cut, alike.end());
      if (!growth) {
        if (trials_.LargeGrowth(first)) {
          return first;
        }
        continue;
      }
      const int64_t other = trials_.size(alike[0]) > 1 ? 0 : 2 * *growth + 1;  // 1 broadcasts.
      if (trials_.Accepts(first, *growth, rest, other) &&
          trials_.Accepts(first, other, rest, *growth) && !AreOnlyLookedUp(first, *growth) &&
          !AreOnlyLookedUp({*cut}, *growth)) {
        return first;
      }
    }
    return alike;
  }

  // A few lengths of other inputs, that `length` may be a part of.
  InputAxes PossibleSums(InputAxis length) const {
    InputAxes sums;
    for (const InputAxes* list : {&lengths_, &open_}) {
      std::copy_if(list->begin(), list->end(), std::back_inserter(sums), [&](InputAxis each) {
        return length.second > 0 && each.second > 0 && each.first != length.first &&
               trials_.size(each) > trials_.size(length) && sums.size() < kMostToTellApart;
      });
    }
    return sums;
  }

  // Closes at least `seed`.
  void FreeWithOthers(InputAxis seed) {
    const InputAxes alike = OpenAxes(seed.second, trials_.size(seed));
    const char* const word = WordFor(trials_.shape(seed.first), seed.second);
    if (TryToFree(IndependentPart(alike), word)) {
      return;
    }
    // Such as the sides of an image that must be square.
    const InputAxes anywhere = OpenAxes(-1, trials_.size(seed));
    if (seed.second > 0 && anywhere != alike && TryToFree(anywhere, "size")) {
      return;
    }
    // Such as a cache of keys, which lengthens the mask as the new tokens do.
    for (const InputAxis& sum : PossibleSums(seed)) {
      InputAxes with_sum = alike;
      with_sum.push_back(sum);
      if (TryToFree(with_sum, "length")) {
        return;
      }
    }
    InputAxes fixed = {seed};
    for (auto next = alike.begin() + 1; next != alike.end(); ++next) {
      if (alike.size() <= kMostToTellApart && !AreOnlyLookedUp({*next}, 1)) {
        break;
      }
      fixed.push_back(*next);
    }
    Close(fixed);
  }

  const Net<float>& net_;
  const Outlines& outlines_;
  SizeTrials trials_;
  UniqueNames names_;
  InputAxes open_;     // Not yet free or fixed, by axis and then by input.
  InputAxes lengths_;  // Free, and not the first of their input.
};

}  // namespace

void FindFreeSizes(Net<float>* net, Outlines* outlines) { DimensionSearch(net, outlines).Run(); }

}  // namespace caffe::to_onnx
