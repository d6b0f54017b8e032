#include "kernels/reference/detection/assignment.hpp"

#include <algorithm>
#include <utility>

namespace caffe::kernels::reference {
namespace {

constexpr float kLeastTouch = 1e-6;

struct Touch {
  float overlap;
  size_t box;
  size_t object;
};

bool CrossesEdge(const Box& box) {
  const auto corners = box.corners();
  return std::any_of(corners.begin(), corners.end(), [](float x) { return x < 0 || x > 1; });
}

// Pairs off boxes and objects, the greatest overlap first.
void AssignOneBoxEach(std::vector<Touch> touches, const std::vector<GroundTruthObject>& objects,
                      std::vector<Assignment>* assignments) {
  while (!touches.empty()) {
    const Touch best =
        *std::max_element(touches.begin(), touches.end(),
                          [](const Touch& a, const Touch& b) { return a.overlap < b.overlap; });
    (*assignments)[best.box].object = &objects[best.object];
    const auto settled = [&](const Touch& touch) {
      return touch.box == best.box || touch.object == best.object;
    };
    touches.erase(std::remove_if(touches.begin(), touches.end(), settled), touches.end());
  }
}

}  // namespace

std::vector<Assignment> Assign(const std::vector<Box>& boxes,
                               const std::vector<GroundTruthObject>& objects,
                               const Matching& rules) {
  std::vector<Assignment> assignments(boxes.size());
  std::vector<Touch> touches;
  for (size_t i = 0; i < boxes.size(); ++i) {
    Assignment& assignment = assignments[i];
    assignment.skipped = rules.skip_crossing && CrossesEdge(boxes[i]);
    for (size_t j = 0; j < objects.size() && !assignment.skipped; ++j) {
      const float overlap = Overlap(boxes[i], objects[j].box);
      if (!(overlap > kLeastTouch)) {
        continue;
      }
      touches.push_back({overlap, i, j});
      if (rules.many_priors && overlap >= rules.least_overlap && overlap > assignment.overlap) {
        assignment.object = &objects[j];
      }
      assignment.overlap = std::max(assignment.overlap, overlap);
    }
  }
  AssignOneBoxEach(std::move(touches), objects, &assignments);
  return assignments;
}

}  // namespace caffe::kernels::reference
