#include "kernels/reference/detection/suppression.hpp"

#include <algorithm>
#include <array>

namespace caffe::kernels::reference {
namespace {

// Boxes, stored so that one vector instruction compares a new box with several.
class KeptBoxes {
 public:
  explicit KeptBoxes(BoxUnit unit) : unit_(unit) {}

  void Add(const Box& box) {
    const size_t lane = count_++ % kLanes;
    if (lane == 0) {
      Block& fresh = blocks_.emplace_back();
      fresh.xmin.fill(kNowhere);
    }
    Block& block = blocks_.back();
    block.xmin[lane] = box.xmin;
    block.ymin[lane] = box.ymin;
    block.xmax[lane] = box.xmax;
    block.ymax[lane] = box.ymax;
  }

  bool AnyOverlaps(const Box& box, float threshold) const {
    return std::any_of(blocks_.begin(), blocks_.end(), [&](const Block& block) {
      int hits = 0;
      for (size_t i = 0; i < kLanes; ++i) {
        const Box kept = {block.xmin[i], block.ymin[i], block.xmax[i], block.ymax[i]};
        hits += Overlap(box, kept, unit_) > threshold ? 1 : 0;
      }
      return hits > 0;
    });
  }

 private:
  static constexpr size_t kLanes = 32;
  // As xmin, it turns the unused lanes inside out.
  static constexpr float kNowhere = 2;

  struct Block {
    std::array<float, kLanes> xmin;
    std::array<float, kLanes> ymin;
    std::array<float, kLanes> xmax;
    std::array<float, kLanes> ymax;
  };

  BoxUnit unit_;
  std::vector<Block> blocks_;
  size_t count_ = 0;
};

}  // namespace

void KeepBest(int64_t count, std::vector<Candidate>* candidates) {
  const auto better = [](const Candidate& a, const Candidate& b) {
    return a.score > b.score || (a.score == b.score && a.index < b.index);
  };
  if (count >= 0 && static_cast<size_t>(count) < candidates->size()) {
    std::nth_element(candidates->begin(), candidates->begin() + count, candidates->end(), better);
    candidates->resize(count);
  }
  std::sort(candidates->begin(), candidates->end(), better);
}

std::vector<Survivor> Suppress(std::vector<Candidate> candidates, FunctionRef<Box(int64_t)> box_of,
                               const Suppression& rules, BoxUnit unit) {
  KeepBest(rules.candidates, &candidates);
  std::vector<Survivor> survivors;
  KeptBoxes kept(unit);
  float threshold = rules.threshold;
  for (const Candidate& candidate : candidates) {
    if (static_cast<int64_t>(survivors.size()) == rules.kept) {
      break;
    }
    const Box box = box_of(candidate.index);
    if (!kept.AnyOverlaps(box, threshold)) {
      kept.Add(box);
      survivors.push_back({candidate.score, candidate.index, box});
      threshold *= threshold > 0.5F ? rules.eta : 1;
    }
  }
  return survivors;
}

}  // namespace caffe::kernels::reference
