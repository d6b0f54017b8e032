#include "tools/image_conversion.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <string>
#include <vector>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "io/images/image_file.hpp"
#include "io/text/lists.hpp"
#include "tools/conversion.hpp"
#include "tools/terminal/progress_bar.hpp"

DEFINE_bool(gray, false, "Read the images as one channel");
DEFINE_bool(shuffle, false, "Store the images in a random order, the same on every run");
DEFINE_int32(resize_width, 0, "Resize every image to this width");
DEFINE_int32(resize_height, 0, "Resize every image to this height");
DEFINE_int32(min_dim, 0, "Resize every image in proportion, so that its shorter side is this");
DEFINE_int32(max_dim, 0, "Resize in proportion any image whose longer side would be above this");
DEFINE_bool(check_size, false, "Fail unless all images have one size");
DEFINE_bool(encoded, false, "Store image files rather than pixels");
DEFINE_string(encode_type, "", "Store image files of this format: png, jpg or bmp");

namespace caffe {
namespace {

constexpr size_t kProbedImages = 100;
constexpr int64_t kNamedFailures = 10;

void CheckImageFlags() {
  DOPPIO_REQUIRE(std::min(FLAGS_resize_height, FLAGS_resize_width) > 0 ||
                     std::max(FLAGS_resize_height, FLAGS_resize_width) <= 0,
                 "--resize_height is {} and --resize_width is {}. Give both, or neither.",
                 FLAGS_resize_height, FLAGS_resize_width);
  DOPPIO_REQUIRE(FLAGS_resize_height <= 0 || std::max(FLAGS_min_dim, FLAGS_max_dim) <= 0,
                 "--min_dim and --max_dim keep an image's proportions, and --resize_height and "
                 "--resize_width do not. Give one kind.");
  const std::string format = ImageFormatOf(FLAGS_encode_type);
  DOPPIO_REQUIRE(format.empty() || format == "png" || format == "jpg" || format == "bmp",
                 "--encode_type is \"{}\". Use png, jpg or bmp.", FLAGS_encode_type);
}

void RequireClassNumber(const ListedImage& image) {
  DOPPIO_REQUIRE(!image.labels.empty(), "\"{}\" has no label. Put a number after each path.",
                 image.path);
  const double label = image.labels[0];
  DOPPIO_REQUIRE(
      image.labels.size() == 1 && label == std::floor(label) && std::abs(label) <= INT_MAX,
      "a record holds one whole number as its label, not {}. The ImageData layer reads such a "
      "list as it is.",
      fmt::join(image.labels, " "));
}

// The height and the width that the flags ask for.
Shape StoredSize(const Image& image) {
  if (FLAGS_resize_height > 0) {
    return {FLAGS_resize_height, FLAGS_resize_width};
  }
  const double shorter = std::min(image.height, image.width);
  const double longer = std::max(image.height, image.width);
  double scale = FLAGS_min_dim > 0 ? FLAGS_min_dim / shorter : 1;
  scale = std::min(scale, (FLAGS_max_dim > 0 ? FLAGS_max_dim : INT_MAX) / longer);
  return {std::max(std::lround(image.height * scale), 1L),
          std::max(std::lround(image.width * scale), 1L)};
}

struct ConvertedImage {
  Datum datum;
  Shape original_size;
  Shape size;
  std::string failure;  // Empty if the image could be read.
};

ConvertedImage ConvertImage(const ListedImage& listed, const ListOrigin& origin) {
  ConvertedImage converted;
  try {
    ImageFile file(FindListedFile(listed.path, origin),
                   FLAGS_gray ? ColorMode::kGray : ColorMode::kColor);
    converted.original_size = {file.image().height, file.image().width};
    converted.size = StoredSize(file.image());
    if (FLAGS_resize_height > 0 || converted.size != converted.original_size) {
      file.Resize(static_cast<int>(converted.size[0]), static_cast<int>(converted.size[1]));
    }
    if (FLAGS_encoded || !FLAGS_encode_type.empty()) {
      converted.datum.set_data(file.Encoded(FLAGS_encode_type));
      converted.datum.set_encoded(true);
    } else {
      ToDatum(file.image(), &converted.datum);
    }
    converted.datum.set_label(static_cast<int>(listed.labels[0]));
  } catch (const Error& error) {
    converted.failure = error.what();
  }
  return converted;
}

// Tries images from all over the list, so that one missing folder at its start is not taken for a
// wrong root.
void RequireSomeImageReadable(const std::vector<ListedImage>& images, const ListOrigin& origin) {
  DOPPIO_REQUIRE(!images.empty(), "{}: the list has no images.", origin.list);
  const size_t tries = std::min(images.size(), kProbedImages);
  for (size_t i = 0; i < tries; ++i) {
    if (ConvertImage(images[i * images.size() / tries], origin).failure.empty()) {
      return;
    }
  }
  Fail(
      "{}: no image could be read, of {} tried. Is \"{}\" the folder that they are in? Line {}: {}",
      origin.list, tries, origin.root_folder, images[0].line,
      ConvertImage(images[0], origin).failure);
}

// Returns how many could be read.
int64_t PutImages(const std::vector<ListedImage>& images, const ListOrigin& origin,
                  RecordMaker make_record, db::Writer* writer) {
  ProgressBar progress("Converting", images.size());
  const size_t group_size = 16 * ThreadCount();
  Shape first_size;
  int64_t written = 0;
  int64_t failed = 0;
  for (size_t first = 0; first < images.size(); first += group_size) {
    std::vector<ConvertedImage> group(std::min(group_size, images.size() - first));
    ParallelParts(ThreadCount(), group.size(), [&](int part, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        group[i] = ConvertImage(images[first + i], origin);
      }
    });
    for (size_t i = 0; i < group.size(); ++i) {
      const ListedImage& image = images[first + i];
      if (!group[i].failure.empty()) {
        progress.Clear();
        ++failed;
        LOG_IF(WARNING, failed <= kNamedFailures)
            << origin.list << ":" << image.line << ": " << group[i].failure;
        LOG_IF(WARNING, failed == kNamedFailures + 1)
            << "More images cannot be read. They are counted, but not named.";
        continue;
      }
      first_size = written == 0 ? group[i].size : first_size;
      DOPPIO_REQUIRE(!FLAGS_check_size || group[i].size == first_size,
                     "{}:{}: {} is {}, but the first image is {}. Give --resize_height and "
                     "--resize_width.",
                     origin.list, image.line, image.path, group[i].size, first_size);
      writer->PutBytes(fmt::format("{:08}_{}", first + i, image.path),
                       make_record(image, group[i].original_size, &group[i].datum));
      ++written;
    }
    progress.Update(first + group.size());
  }
  return written;
}

}  // namespace

void ConvertImages(std::vector<ListedImage> images, const ListOrigin& origin,
                   const std::string& database, RecordMaker make_record) {
  CheckImageFlags();
  for (const ListedImage& image : images) {
    At(fmt::format("{}:{}", origin.list, image.line), [&] { RequireClassNumber(image); });
  }
  RequireSomeImageReadable(images, origin);
  if (FLAGS_shuffle) {
    Random(0).Shuffle(&images);
  }
  db::Writer writer(database, FLAGS_backend);
  const size_t written = PutImages(images, origin, make_record, &writer);
  FinishDatabase(&writer, database, written);
  if (written < images.size()) {
    fmt::print("Skipped {} that could not be read, of {} listed.\n",
               Counted(images.size() - written, "image"), images.size());
  }
}

}  // namespace caffe
