#include <cctype>
#include <filesystem>
#include <memory>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/databases/database.hpp"
#include "io/image.hpp"
#include "tools/command.hpp"
#include "tools/flags/class_names.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/terminal/results.hpp"

DEFINE_int32(count, 10, "How many records to write, from the first");

namespace caffe {
namespace {

// "0007_ankle_boot.png".
std::string ImageName(int index, std::string class_name) {
  for (char& letter : class_name) {
    const auto code = static_cast<unsigned char>(letter);
    letter = code > 127 || std::isalnum(code) != 0 ? std::tolower(code) : '_';
  }
  return fmt::format("{:04}_{}.png", index, class_name);
}

void RunExtractImages(const Operands& operands) {
  const std::string& source = operands[0];
  const std::filesystem::path folder = operands[1];
  const ClassNames names(std::vector<std::string>{});
  const std::unique_ptr<db::DB> database(db::GetDB(db::BackendOf(source)));
  database->Open(source, db::READ);
  const std::unique_ptr<db::Cursor> cursor(database->NewCursor());
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  DOPPIO_REQUIRE(!error, "{}: the folder cannot be made: {}.", folder.string(), error.message());

  ProgressBar bar("Extracting", FLAGS_count);
  int written = 0;
  for (; written < FLAGS_count && cursor->valid(); cursor->Next()) {
    Datum datum;
    const Image image = At(fmt::format("{}: record {}", source, written), [&] {
      DOPPIO_REQUIRE(datum.ParseFromString(cursor->value()), "it is not a Datum.");
      return ImageOf(datum);
    });
    WriteImage(folder / ImageName(written, names[datum.label()]), image, IfExists::kKeepBackup);
    bar.Update(++written);
  }
  bar.Clear();
  PrintLine("Wrote {} to {}", Counted(written, "image"), folder.string());
}

const CommandRegistration kExtractImagesCommand({
    "extract_images",
    "Write images of a database as PNG files",
    "DATABASE FOLDER",
    {"count", "labels"},
    "test_lmdb images --count=20 --labels=labels.txt",
    RunExtractImages,
});

}  // namespace
}  // namespace caffe
