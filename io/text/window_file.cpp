#include "io/text/window_file.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/text/lines.hpp"
#include "io/text/typography.hpp"

namespace caffe {
namespace {

class WindowScanner {
 public:
  explicit WindowScanner(std::string_view text) : rest_(text) {}

  int line() const { return line_; }

  bool AtEnd() {
    while (const size_t length = BlankLength(rest_)) {
      line_ += rest_[0] == '\n' && rest_.size() > 1 ? 1 : 0;
      rest_.remove_prefix(length);
    }
    return rest_.empty();
  }

  void Hash() {
    DOPPIO_REQUIRE(!AtEnd() && rest_[0] == '#',
                   "expected \"#\" and the index of an image, not \"{}\". Is the count of windows "
                   "before it right?",
                   Word("an image"));
    rest_.remove_prefix(1);
  }

  std::string Path() {
    const int line_before = line_;
    const std::string_view word = Word("the path of an image");
    std::string_view tail = rest_.substr(0, rest_.find('\n'));
    tail = tail.substr(0, tail.find_last_not_of(" \t") + 1);
    if (line_ == line_before || tail.find_first_not_of(" \t0123456789.-") == std::string::npos) {
      tail = {};
    }
    rest_.remove_prefix(tail.size());
    return {word.data(), word.size() + tail.size()};
  }

  double Number(const char* what) {
    const std::string_view word = Word(what);
    const std::optional<double> value = ParseNumber(word);
    DOPPIO_REQUIRE(value, "expected {}, not \"{}\".", what, word);
    return *value;
  }

  int Whole(const char* what) {
    constexpr double kLargest = 1 << 29;
    const double value = Number(what);
    DOPPIO_REQUIRE(value == std::floor(value) && std::abs(value) <= kLargest,
                   "{} is {}. Give a whole number, up to {}.", what, value, kLargest);
    return static_cast<int>(value);
  }

 private:
  std::string_view Word(const char* what) {
    DOPPIO_REQUIRE(!AtEnd(), "the file ends where {} should be.", what);
    size_t length = 1;
    while (length < rest_.size() && BlankLength(rest_.substr(length)) == 0) {
      ++length;
    }
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }

  std::string_view rest_;
  int line_ = 1;
};

ListedWindow ScanWindow(WindowScanner* scanner, size_t image) {
  ListedWindow window = {};
  window.image = image;
  window.label = scanner->Whole("a window's class");
  window.line = scanner->line();
  window.overlap = static_cast<float>(scanner->Number("a window's overlap"));
  window.columns.first = scanner->Whole("a window's x1");
  window.rows.first = scanner->Whole("a window's y1");
  window.columns.last = scanner->Whole("a window's x2");
  window.rows.last = scanner->Whole("a window's y2");
  return window;
}

void ScanImage(WindowScanner* scanner, WindowFile* file) {
  scanner->Hash();
  scanner->Whole("the index of an image");
  file->images.push_back(scanner->Path());
  file->channels = scanner->Whole("the image's channels");
  scanner->Whole("the image's height");
  scanner->Whole("the image's width");
  for (int left = scanner->Whole("the count of windows"); left > 0; --left) {
    file->windows.push_back(ScanWindow(scanner, file->images.size() - 1));
  }
}

}  // namespace

WindowFile ReadWindowFile(const std::string& path) {
  const std::string text = ReadText(path);
  WindowScanner scanner(text);
  WindowFile file;
  try {
    while (!scanner.AtEnd()) {
      ScanImage(&scanner, &file);
    }
  } catch (const Error& error) {
    throw error.At(fmt::format("{}:{}", path, scanner.line()));
  }
  DOPPIO_REQUIRE(!file.windows.empty(), "{}: the file has no windows.", path);
  return file;
}

}  // namespace caffe
