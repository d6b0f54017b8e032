// Random calls on random nets. After each, every blob's data and diff are those that calling each
// layer's own Forward and Backward in turn leaves in a twin net. Only with its outputs listed may
// the net throw instead.
//
// DOPPIO_SEQUENCES sets how many there are.
#include <cstdlib>
#include <deque>

#include <fmt/format.h>

#include "base/check.hpp"
#include "io/prototxt.hpp"
#include "test/nets.hpp"
#include "test/sequences/small_nets.hpp"

namespace caffe {
namespace {

constexpr int kCallsPerSequence = 24;

int SequenceCount() {
  const char* const count = std::getenv("DOPPIO_SEQUENCES");
  return count != nullptr ? std::stoi(count) : 300;
}

template <typename Dtype>
class CallSequence {
 public:
  // In double, nets fuse as they do in float, and the two ways differ by next to nothing.
  static constexpr bool kFloat = std::is_same_v<Dtype, float>;
  static constexpr double kTolerance = kFloat ? 1e-3 : 1e-9;

  explicit CallSequence(uint64_t seed)
      : random_(seed),
        story_(DrawSmallNet(&random_, /*smooth=*/kFloat)),
        definition_(ParseNet(story_)),
        net_(definition_),
        twin_(definition_),
        last_(static_cast<int>(net_.layers().size()) - 1) {}

  testing::AssertionResult Run() {
    for (size_t i = 0; i < net_.params().size(); ++i) {
      Write({kWeight, i});
    }
    Write({kData, 0});
    StartOver();
    for (int call = 0; call < kCallsPerSequence; ++call) {
      try {
        (this->*Pick({&CallSequence::Forward, &CallSequence::Forward, &CallSequence::Forward,
                      &CallSequence::Backward, &CallSequence::Backward, &CallSequence::Backward,
                      &CallSequence::ListOutputs, &CallSequence::Reshape, &CallSequence::UseView,
                      &CallSequence::WriteAny, &CallSequence::WriteAny, &CallSequence::Other}))();
      } catch (const Error& error) {
        if (!may_throw_) {
          return testing::AssertionFailure() << story_ << error.what();
        }
        StartOver();
      }
      if (testing::AssertionResult same = Compare(); !same) {
        return testing::AssertionFailure() << story_ << same.message();
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  enum Kind { kData, kDiff, kWeight, kWeightDiff };
  struct Place {
    Kind kind;
    size_t index;
  };
  // Of the same memory in both nets.
  struct View {
    Place place;
    std::shared_ptr<void> pins[2];
  };

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  bool OneIn(int cases) { return random_.Below(cases) == 0; }
  void Note(const std::string& call) { story_ += call + "\n"; }
  std::array<Net<Dtype>*, 2> both() { return {&net_, &twin_}; }

  static Blob<Dtype>& BlobAt(const Net<Dtype>& net, Place place) {
    return *(place.kind < kWeight ? net.blobs() : net.params())[place.index];
  }
  static SyncedMemory& MemoryAt(const Net<Dtype>& net, Place place) {
    const Blob<Dtype>& blob = BlobAt(net, place);
    return *(place.kind == kData || place.kind == kWeight ? blob.data() : blob.diff());
  }
  std::string NameOf(Place place) const {
    return (place.kind < kWeight ? net_.blob_names()[place.index]
                                 : fmt::format("weight {}", place.index)) +
           (place.kind == kData || place.kind == kWeight ? "" : " diff");
  }
  Place AnyPlace() {
    const Kind kind = net_.params().empty() ? Pick({kData, kDiff}) : Pick({kData, kDiff, kWeight});
    const size_t count = kind == kWeight ? net_.params().size() : net_.blobs().size();
    return {kind, static_cast<size_t>(random_.Below(count))};
  }
  // Weights on one axis may be variances.
  Tensor ValuesFor(Place place) {
    const Shape& dims = BlobAt(twin_, place).dims();
    const bool is_weight = place.kind == kWeight;
    const double low = is_weight && dims.rank() == 1 ? 0.5 : -1;
    return RandomTensor(dims, &random_, low, 1).To(ElementTypeOf<Dtype>());
  }
  Step AnyRange() {
    const int a = static_cast<int>(random_.Below(last_ + 1));
    const int b = static_cast<int>(random_.Below(last_ + 1));
    return Pick<Step>(
        {{0, last_}, {0, last_}, {0, a}, {a, last_}, {std::min(a, b), std::max(a, b)}});
  }

  void Write(Place place) {
    const Tensor values = ValuesFor(place);
    for (Net<Dtype>* net : both()) {
      MemoryAt(*net, place).Set(values.Clone());
    }
  }

  // After an error, the nets may differ in anything.
  void StartOver() {
    Note("start over");
    net_.KeepAll();
    const Tensor x = ValuesFor({kData, 0});
    for (Net<Dtype>* net : both()) {
      net->set_random(Random(1));
      net->blob("x").set_data(x);
      net->ClearParamDiffs();
      for (const auto& blob : net->blobs()) {
        blob->diff()->Clear();
      }
    }
    for (size_t i = 0; i < net_.params().size(); ++i) {
      net_.params()[i]->CopyFrom(*twin_.params()[i]);
    }
    may_throw_ = false;
    listed_.clear();
    ForwardRange({0, last_});
  }

  static void ForwardByLayers(const Net<Dtype>& net, Step range) {
    for (int i = range.first; i <= range.last; ++i) {
      net.layers()[i]->Forward(net.bottom_vecs()[i], net.top_vecs()[i]);
    }
  }

  static void BackwardByLayers(const Net<Dtype>& net, Step range, bool forced) {
    const vector<Dtype>& losses = net.blob_loss_weights();
    const bool from_outputs = !forced && *std::max_element(losses.begin(), losses.end()) == 0;
    for (int i = range.last; i >= range.first; --i) {
      if (from_outputs || net.layer_need_backward()[i]) {
        const vector<bool> all(net.bottom_vecs()[i].size(), true);
        net.layers()[i]->Backward(net.top_vecs()[i],
                                  from_outputs ? all : net.bottom_need_backward()[i],
                                  net.bottom_vecs()[i]);
      }
    }
  }

  void ForwardRange(Step range) {
    Note(fmt::format("forward {} to {}", range.first, range.last));
    net_.ForwardFromTo(range.first, range.last);
    ForwardByLayers(twin_, range);
    if (range.first == 0 && range.last == last_) {
      for (const std::string& name : listed_) {
        EXPECT_FALSE(net_.blob(name).data()->released()) << story_ << name;
      }
    }
  }

  void Forward() {
    const Step range = AnyRange();
    if (OneIn(3)) {
      const int cut = static_cast<int>(range.first + random_.Below(range.last - range.first + 1));
      ForwardRange({range.first, cut});
      ForwardRange({cut + 1, range.last});
    } else {
      ForwardRange(range);
    }
  }

  void Backward() {
    if (OneIn(2)) {
      Note("set the output's diff");
      Write({kDiff, net_.blobs().size() - 1});
    }
    const Step range = AnyRange();
    const bool by_layers = OneIn(8);
    Note(
        fmt::format("backward {} to {}{}", range.last, range.first, by_layers ? " by layers" : ""));
    by_layers ? BackwardByLayers(net_, range, definition_.force_backward())
              : net_.BackwardFromTo(range.last, range.first);
    BackwardByLayers(twin_, range, definition_.force_backward());
  }

  void ListOutputs() {
    if (OneIn(4)) {
      Note("keep all");
      net_.KeepAll();
      return;
    }
    listed_ = {net_.blob_names().back(), net_.blob_names()[random_.Below(net_.blobs().size())]};
    listed_.resize(Pick({1, 2}));
    const bool forward_only = OneIn(5);
    Note(fmt::format("keep {}{}", fmt::join(listed_, ", "), forward_only ? ", forward only" : ""));
    net_.KeepOnly(listed_,
                  forward_only ? Net<Dtype>::kForwardOnly : Net<Dtype>::kForwardAndBackward);
    may_throw_ = true;
    if (OneIn(2)) {
      ForwardRange({0, last_});
    }
  }

  // The largest is beyond the size of the values that `recompute` always keeps.
  void Reshape() {
    const Shape size = Pick<Shape>({{2, 4, 5}, {3, 3, 3}, {2, 6, 4}, {3, 3, 3}, {2, 23, 24}});
    Note(fmt::format("reshape to {}", size));
    views_.clear();
    for (Net<Dtype>* net : both()) {
      net->blob("x").Resize({size[0], net->blob("x").shape(1), size[1], size[2]});
    }
    twin_.Reshape();  // Its views share their bottoms' memory again.
    Write({kData, 0});
    ForwardRange({0, last_});
  }

  void UseView() {
    if (!views_.empty() && OneIn(3)) {
      Note("drop the view of " + NameOf(views_.back().place));
      views_.pop_back();
      return;
    }
    if (views_.empty() || OneIn(2)) {
      const Place place = AnyPlace();
      Note("view " + NameOf(place));
      views_.push_back({place, {MemoryAt(net_, place).Pin(), MemoryAt(twin_, place).Pin()}});
    }
    if (OneIn(2)) {
      const View& view = views_[random_.Below(views_.size())];
      Note("write through the view of " + NameOf(view.place));
      const Tensor values = ValuesFor(view.place);
      for (const auto& pin : view.pins) {
        Tensor::Borrow(pin.get(), values.shape(), values.type()).CopyFrom(values);
      }
    }
  }

  void WriteAny() {
    const Place place = AnyPlace();
    Note("write " + NameOf(place));
    Write(place);
  }

  void Other() {
    const int layer = static_cast<int>(random_.Below(last_ + 1));
    const int64_t choice = random_.Below(6);
    if (choice == 0) {
      Note(fmt::format("freeze {}", layer));
      net_.Freeze({layer});
      twin_.Freeze({layer});
    } else if (choice == 1) {
      Note("share another net's weights");
      views_.clear();
      for (Net<Dtype>* net : both()) {
        const Net<Dtype> other(definition_);
        net->ShareTrainedLayersWith(&other);
      }
      for (size_t i = 0; i < net_.params().size(); ++i) {
        Write({kWeight, i});
      }
    } else if (choice == 3) {
      Note("give the input other memory");
      views_.clear();
      const bool by_pointer = OneIn(2);
      for (Net<Dtype>* net : both()) {
        Blob<Dtype>& other = others_.emplace_back(net->blob("x").shape());
        by_pointer ? net->blob("x").set_cpu_data(other.mutable_cpu_data())
                   : net->blob("x").ShareData(other);
      }
      twin_.Reshape();
      Write({kData, 0});
      ForwardRange({0, last_});
    } else if (choice == 2) {
      Note(fmt::format("forward {} by itself", layer));
      ForwardByLayers(net_, {layer, layer});
      ForwardByLayers(twin_, {layer, layer});
    } else {
      Note("recompute");
      net_.set_recompute(true);
    }
  }

  // Reading memory that is known to be zero would make the net forget that.
  static Tensor Read(const Net<Dtype>& net, Place place) {
    const Shape& dims = BlobAt(net, place).dims();
    SyncedMemory& memory = MemoryAt(net, place);
    return memory.known_zero() ? Tensor::Full(dims, ElementTypeOf<Dtype>(), 0)
                               : memory.Get(dims, ElementTypeOf<Dtype>());
  }

  // A gradient that cancels, such as a bias's before BatchNorm, is the rounding of larger ones.
  testing::AssertionResult Compare() {
    for (const Kind kind : {kData, kDiff, kWeight, kWeightDiff}) {
      const size_t count = kind < kWeight ? net_.blobs().size() : net_.params().size();
      for (size_t i = 0; i < count; ++i) {
        for (const double value : Read(twin_, {kind, i}).template ToVector<double>()) {
          largest_[kind % 2] = std::max(largest_[kind % 2], std::abs(value));
        }
      }
      for (size_t i = 0; i < count; ++i) {
        const Place place = {kind, i};
        if (may_throw_ && MemoryAt(net_, place).released()) {
          continue;
        }
        testing::AssertionResult same = Agree(Read(net_, place), Read(twin_, place), kTolerance,
                                              kTolerance / 10 * largest_[kind % 2]);
        if (!same) {
          return testing::AssertionFailure() << NameOf(place) << ": " << same.message();
        }
      }
    }
    for (const View& view : views_) {
      const Tensor value = Read(net_, view.place);
      if (!Agree(Tensor::Borrow(view.pins[0].get(), value.shape(), value.type()), value, 0)) {
        return testing::AssertionFailure() << "the view of " << NameOf(view.place) << " is stale";
      }
    }
    return testing::AssertionSuccess();
  }

  Random random_;
  std::string story_;  // The definition, and the calls so far.
  NetParameter definition_;
  std::deque<Blob<Dtype>> others_;  // Lend their memory to the nets.
  Net<Dtype> net_;
  Net<Dtype> twin_;
  int last_;
  vector<string> listed_;
  bool may_throw_ = false;
  vector<View> views_;
  double largest_[2] = {};  // Of the data so far, and of the diffs.
};

// A third of them are in float, on the tuned kernels.
TEST(CallSequences, LeaveWhatEachLayerInTurnLeaves) {
  int failures = 0;
  for (int seed = 0; seed < SequenceCount() && failures < 5; ++seed) {
    const testing::AssertionResult result =
        seed % 3 == 0 ? CallSequence<float>(seed).Run() : CallSequence<double>(seed).Run();
    EXPECT_TRUE(result) << "\nseed " << seed;
    failures += result ? 0 : 1;
  }
}

}  // namespace
}  // namespace caffe
