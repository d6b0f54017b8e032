#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "data/source.hpp"
#include "data/transformation.hpp"
#include "io/text/lists.hpp"
#include "io/text/window_file.hpp"

namespace caffe {

// Random windows from R-CNN's file, each warped to a square, with its class. A batch has the
// background windows first. The images need no further transformation: their padding has to be
// zero after the mean is subtracted.
class WindowSource final : public Source {
 public:
  // `mean` comes from Transformation::mean, and sets the element type.
  WindowSource(const LayerParameter& layer, const Tensor& mean, Random stream);

  Record Fetch(int64_t position) override;

 private:
  void SortWindows(const std::vector<ListedWindow>& windows);
  Image ImageAt(size_t index);
  Tensor Warp(const ListedWindow& window, bool mirror);

  WindowDataParameter param_;
  int crop_size_;
  bool mirror_;
  Random stream_;
  ListOrigin origin_;
  std::vector<std::string> images_;
  ColorMode mode_;
  Tensor mean_;  // (C, crop_size, crop_size).
  int64_t backgrounds_in_a_batch_;
  std::vector<ListedWindow> background_;
  std::vector<ListedWindow> foreground_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<const std::string>> cached_files_;
};

}  // namespace caffe
