#include "compat/image_files.hpp"

#include <optional>

#include "base/check.hpp"
#include "compat/logged_failure.hpp"
#include "io/file.hpp"
#include "io/images/image_file.hpp"

namespace caffe {
namespace {

ColorMode ModeOf(bool is_color) { return is_color ? ColorMode::kColor : ColorMode::kGray; }

bool DecodeInPlace(Datum* datum, ColorMode mode) {
  if (!datum->encoded()) {
    return false;
  }
  ToDatum(ImageOf(*datum, mode), datum);
  return true;
}

}  // namespace

bool ReadFileToDatum(const std::string& filename, int label, Datum* datum) {
  return Succeeds([&] {
    datum->set_data(ReadFile(filename));
    datum->set_label(label);
    datum->set_encoded(true);
  });
}

Image ReadImageOrLog(const std::string& filename, int height, int width, bool is_color) {
  Image image;
  if (Succeeds([&] { image = ReadImage(filename, ModeOf(is_color)); }) && height > 0 && width > 0) {
    return Resize(image, height, width);
  }
  return image;
}

Image DecodeImageOrLog(const Datum& datum, ColorMode mode) {
  DOPPIO_REQUIRE(datum.encoded(), "the record holds pixels, so there is nothing to decode.");
  Image image;
  Succeeds([&] { image = ImageOf(datum, mode); });
  return image;
}

bool ReadImageToDatum(const std::string& filename, int label, int height, int width, bool is_color,
                      const std::string& encoding, Datum* datum) {
  std::optional<ImageFile> file;
  if (!Succeeds([&] { file.emplace(filename, ModeOf(is_color)); })) {
    return false;
  }
  if (height > 0 && width > 0) {
    file->Resize(height, width);
  }
  if (encoding.empty()) {
    ToDatum(file->image(), datum);
  } else {
    datum->set_data(file->Encoded(encoding));
    datum->set_encoded(true);
  }
  datum->set_label(label);
  return true;
}

bool DecodeDatum(Datum* datum, bool is_color) { return DecodeInPlace(datum, ModeOf(is_color)); }

bool DecodeDatumNative(Datum* datum) { return DecodeInPlace(datum, ColorMode::kUnchanged); }

}  // namespace caffe
