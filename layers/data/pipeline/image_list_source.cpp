#include "layers/data/pipeline/image_list_source.hpp"

#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "io/file.hpp"
#include "layers/data/pipeline/picture.hpp"

namespace caffe {

ImageListSource::ImageListSource(const ImageDataParameter& param, const std::string& definition,
                                 Random stream)
    : param_(param),
      origin_{FindFile(param.source(), definition), param.root_folder(), definition},
      images_(ReadImageList(origin_)),
      order_(images_.size(), param.shuffle(), stream.ForkAt(0)),
      start_(param.rand_skip() > 0 ? stream.ForkAt(1).Below(param.rand_skip()) : 0) {
  DOPPIO_REQUIRE((param.new_height() == 0) == (param.new_width() == 0),
                 "new_height is {} and new_width is {}. Give both, or neither.", param.new_height(),
                 param.new_width());
}

Record ImageListSource::Fetch(int64_t position) {
  const ListedImage& image = images_[order_.ItemAt(start_ + position)];
  return {fmt::format("{}:{}", origin_.list, image.line),
          [this, &image] { return param_.skip_unreadable() ? ReadOrSkip(image) : Read(image); },
          true};
}

Example ImageListSource::Read(const ListedImage& image) const {
  Image pixels = ReadImage(FindListedFile(image.path, origin_),
                           param_.is_color() ? ColorMode::kColor : ColorMode::kGray);
  if (param_.new_height() > 0) {
    pixels = Resize(pixels, param_.new_height(), param_.new_width());
  }
  const int64_t count = image.labels.size();
  return {PictureOf(std::move(pixels)),
          count > 1 ? Tensor::FromVector({count}, image.labels)
                    : Tensor::Full({}, ElementType::kFloat64, count == 1 ? image.labels[0] : 0)};
}

Example ImageListSource::ReadOrSkip(const ListedImage& image) {
  try {
    Example example = Read(image);
    const std::lock_guard lock(mutex_);
    unreadable_lines_.erase(image.line);
    return example;
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    const bool is_new = unreadable_lines_.insert(image.line).second;
    DOPPIO_REQUIRE(unreadable_lines_.size() < images_.size(),
                   "{} No other image of the list can be read either.", error.what());
    LOG_IF(WARNING, is_new) << origin_.list << ":" << image.line << ": " << error.what()
                            << " Skipping it.";
    return {};
  }
}

}  // namespace caffe
