#include <cmath>
#include <map>

#include "base/check.hpp"
#include "kernels/detection/matching.hpp"
#include "kernels/reference/detection/rows.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor HardestRegions(const Context& context, const Tensor& images, const Tensor& losses,
                      int64_t count) {
  const std::vector<float> image_of = images.ToVector<float>();
  const std::vector<float> loss_of = losses.ToVector<float>();
  std::map<float, std::vector<Candidate>> by_image;
  for (size_t i = 0; i < loss_of.size(); ++i) {
    DOPPIO_REQUIRE(image_of[i] >= 0, "region {} is of the image {}, but images count from 0.", i,
                   image_of[i]);
    const float loss = std::isnan(loss_of[i]) ? HUGE_VALF : loss_of[i];
    by_image[std::floor(image_of[i])].push_back({loss, static_cast<int64_t>(i)});
  }
  std::vector<float> is_kept(loss_of.size());
  for (auto& [image, candidates] : by_image) {
    KeepBest(count, &candidates);
    for (const Candidate& candidate : candidates) {
      is_kept[candidate.index] = 1;
    }
  }
  return RowsOf(context, is_kept, 1, losses.type()).Reshape(losses.shape());
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(HardestRegions);

}  // namespace caffe::kernels
