#include "graph/ops/indexing/shuffle_channels.hpp"

#include "base/check.hpp"

namespace caffe::graph {
namespace {

// Its inverse is also a shuffle, but of C / groups groups, and would take as many copies.
class ShuffleChannelsOp final : public Operation {
 public:
  ShuffleChannelsOp(int64_t groups, bool inverse) : groups_(groups), inverse_(inverse) {}

  const char* name() const override { return inverse_ ? "UnshuffleChannels" : "ShuffleChannels"; }
  std::string attributes() const override { return fmt::format("group={}", groups_); }
  Types Infer(const Values& x) const override {
    const int64_t channels = x[0].size(1);
    DOPPIO_REQUIRE(groups_ >= 1 && groups_ <= channels && channels % groups_ == 0,
                   "group is {}, but must divide its {} channels.", groups_, channels);
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override {
    const Tensor y = x.context().EmptyLike(x[0]);
    for (int64_t group = 0; group < groups_; ++group) {
      Channels(y, group, /*interleaved=*/!inverse_)
          .CopyFrom(Channels(x[0], group, /*interleaved=*/inverse_));
    }
    return {y};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<ShuffleChannelsOp>(node.dy, groups_, !inverse_)};
  }

 private:
  Tensor Channels(const Tensor& x, int64_t group, bool interleaved) const {
    const int64_t size = x.size(1) / groups_;
    return interleaved ? x.Every(1, group, groups_, size) : x.Slice(1, group * size, size);
  }

  int64_t groups_;
  bool inverse_;
};

}  // namespace

Value ShuffleChannels(Value x, int64_t groups) {
  return Apply<ShuffleChannelsOp>({x}, groups, /*inverse=*/false);
}

}  // namespace caffe::graph
