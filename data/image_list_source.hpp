#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "io/image.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The images of a list or of a folder, each with its label (a scalar) or labels (a vector).
class ImageListSource final : public Source {
 public:
  ImageListSource(const ImageDataParameter& param, Phase phase, const std::string& definition,
                  Random stream);

  // If false, every label is 0.
  bool has_labels() const { return !images_[0].labels.empty(); }
  // Empty for a list.
  const std::vector<std::string>& class_names() const { return class_names_; }
  // Whether the images are read one class after another.
  bool IsSortedByClass() const;
  // The first label for which `is_wrong` is true, and where it is listed.
  std::optional<std::pair<double, std::string>> FindLabel(
      const std::function<bool(double)>& is_wrong) const;
  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return static_cast<int64_t>(images_.size()); }
  std::vector<int64_t> ShuffledCounts() override;
  bool ResizesRecords() const override;
  bool LosesAllValues() const override;

 private:
  // Sets `class_names_`.
  std::vector<ListedImage> FindImages(Phase phase);
  bool is_folder() const { return !class_names_.empty(); }
  std::string PlaceOf(const ListedImage& image) const;
  Record RecordOf(const ListedImage& image);
  Image ReadPixels(const ListedImage& image) const;
  Example Read(const ListedImage& image) const;
  Example ReadOrSkip(const ListedImage& image);

  ImageDataParameter param_;
  ListOrigin origin_;
  std::vector<std::string> class_names_;
  std::vector<ListedImage> images_;
  EpochOrder order_;
  int64_t start_;

  std::mutex mutex_;
  std::set<int> unreadable_lines_;
};

}  // namespace caffe
