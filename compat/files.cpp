#include "compat/files.hpp"

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <glog/logging.h>

#include "base/check.hpp"
#include "io/binary_proto.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

template <typename Action>
bool Succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    LOG(ERROR) << error.what();
    return false;
  }
}

ColorMode ModeOf(bool is_color) { return is_color ? ColorMode::kColor : ColorMode::kGray; }

// "jpg" for "cat.JPEG" and for "jpg".
std::string FormatOf(const std::string& name) {
  std::string format = name.substr(name.rfind('.') + 1);
  for (char& letter : format) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return format == "jpeg" ? "jpg" : format;
}

bool DecodeInPlace(Datum* datum, ColorMode mode) {
  if (!datum->encoded()) {
    return false;
  }
  ToDatum(ImageOf(*datum, mode), datum);
  return true;
}

}  // namespace

void MakeTempDir(std::string* temp_dirname) {
  const char* const parent = std::getenv("TMPDIR");
  std::string path = std::filesystem::path(parent != nullptr ? parent : "/tmp") / "caffe.XXXXXX";
  DOPPIO_REQUIRE(mkdtemp(path.data()) != nullptr, "{}: the folder cannot be made: {}.", path,
                 std::strerror(errno));
  *temp_dirname = path;
}

void MakeTempFilename(std::string* temp_filename) {
  static const std::string folder = [] {
    std::string path;
    MakeTempDir(&path);
    return path;
  }();
  static std::atomic<int> count = 0;
  *temp_filename = fmt::format("{}/{:09}", folder, count++);
}

std::string format_int(int number, int least_digits) {
  return fmt::format("{:0>{}}", number, std::max(least_digits, 0));
}

bool ReadProtoFromTextFile(const std::string& filename, Message* proto) {
  return Succeeds([&] { ReadPrototxt(filename, proto); });
}

void ReadProtoFromTextFileOrDie(const std::string& filename, Message* proto) {
  ReadPrototxt(filename, proto);
}

void WriteProtoToTextFile(const Message& proto, const std::string& filename) {
  WritePrototxt(proto, filename);
}

bool ReadProtoFromBinaryFile(const std::string& filename, Message* proto) {
  return Succeeds([&] { ReadBinaryProto(filename, proto); });
}

void ReadProtoFromBinaryFileOrDie(const std::string& filename, Message* proto) {
  ReadBinaryProto(filename, proto);
}

void WriteProtoToBinaryFile(const Message& proto, const std::string& filename) {
  WriteBinaryProto(proto, filename);
}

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
  const Image image = ReadImageOrLog(filename, height, width, is_color);
  if (image.pixels.empty()) {
    return false;
  }
  if (encoding.empty()) {
    ToDatum(image, datum);
  } else {
    const bool as_it_is = height == 0 && width == 0 && FormatOf(filename) == FormatOf(encoding);
    datum->set_data(as_it_is ? ReadFile(filename) : EncodeImage(image, encoding));
    datum->set_encoded(true);
  }
  datum->set_label(label);
  return true;
}

bool DecodeDatum(Datum* datum, bool is_color) { return DecodeInPlace(datum, ModeOf(is_color)); }

bool DecodeDatumNative(Datum* datum) { return DecodeInPlace(datum, ColorMode::kUnchanged); }

}  // namespace caffe
