#include "io/arrays/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <iterator>
#include <string_view>

#include "base/check.hpp"
#include "io/arrays/elements.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"

namespace caffe {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kNpyAlignment = 64;

// Removes the first `size` bytes, and returns them.
std::string_view TakeBytes(size_t size, std::string_view* bytes) {
  DOPPIO_REQUIRE(size <= bytes->size(), "the array's header is cut short.");
  const std::string_view taken = bytes->substr(0, size);
  bytes->remove_prefix(size);
  return taken;
}

// Removes everything before the elements, and returns the Python dictionary in it.
std::string_view TakeDictionary(std::string_view* bytes) {
  DOPPIO_REQUIRE(TakeBytes(kNpyMagic.size(), bytes) == kNpyMagic, "this is not a NumPy array.");
  const int version = static_cast<unsigned char>(TakeBytes(2, bytes)[0]);
  DOPPIO_REQUIRE(1 <= version && version <= 3, "version {} of the .npy format is unknown.",
                 version);
  const std::string_view length_bytes = TakeBytes(version == 1 ? 2 : 4, bytes);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return TakeBytes(length, bytes);
}

// The dictionary from the value of `key` on.
std::string_view ValueOfKey(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  const size_t value = dictionary.find_first_not_of(": ", colon);
  DOPPIO_REQUIRE(value != std::string_view::npos, "the array's header has no {}.", key);
  return dictionary.substr(value);
}

Shape ParseTuple(std::string_view text) {
  const size_t close = text.find(')');
  DOPPIO_REQUIRE(text[0] == '(' && close != std::string_view::npos,
                 "the array's shape is damaged.");
  Shape shape;
  constexpr std::string_view kBetween = "(, L";  // Python 2 wrote an L after each number.
  for (size_t at = text.find_first_not_of(kBetween); at < close;) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(&text[at], &text[close], size);
    DOPPIO_REQUIRE(error == std::errc(), "the array's shape is damaged.");
    shape.Append(size);
    at = text.find_first_not_of(kBetween, end - text.data());
  }
  return shape;
}

Shape Reversed(const Shape& shape) {
  return {std::make_reverse_iterator(shape.end()), std::make_reverse_iterator(shape.begin())};
}

Tensor ReverseAxes(const Tensor& tensor) {
  return tensor.Strided(Reversed(tensor.shape()), Reversed(tensor.strides())).Clone();
}

struct NpyOutline {
  std::string_view type_code;
  bool fortran;
  Shape shape;
};

// Removes everything before the elements.
NpyOutline TakeOutline(std::string_view* bytes) {
  const std::string_view dictionary = TakeDictionary(bytes);
  const std::string_view quoted = ValueOfKey(dictionary, "descr").substr(1);
  return {quoted.substr(0, quoted.find_first_of("'\"")),
          ValueOfKey(dictionary, "fortran_order")[0] == 'T',
          ParseTuple(ValueOfKey(dictionary, "shape"))};
}

}  // namespace

Tensor DecodeNpy(const std::string& bytes) {
  std::string_view elements = bytes;
  const auto [type_code, fortran, shape] = TakeOutline(&elements);
  const Tensor tensor = DecodeElements(elements, type_code, fortran ? Reversed(shape) : shape);
  return fortran ? ReverseAxes(tensor) : tensor;
}

size_t NpySize(const std::string& head) {
  std::string_view elements = head;
  const NpyOutline outline = TakeOutline(&elements);
  const size_t header = head.size() - elements.size();
  return header + std::min(StoredSize(outline.type_code, outline.shape), SIZE_MAX - header);
}

std::string NpyHeader(const Tensor& tensor) {
  DOPPIO_REQUIRE(tensor.defined(), "there is no array to write.");
  std::string dictionary = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", TypeCodeOf(tensor.type()),
      fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  const size_t before = kNpyMagic.size() + 4;
  dictionary.append(kNpyAlignment - 1 - (before + dictionary.size()) % kNpyAlignment, ' ');
  dictionary += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(dictionary.size() & 0xFF),
                                          static_cast<char>(dictionary.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + dictionary;
}

Tensor ReadNpy(const std::string& path) {
  const std::string bytes = ReadFile(path);
  if (const FileKind kind = KindOf(bytes); kind != FileKind::kNpy) {
    FailOnKind(path, kind, "a NumPy array (.npy)");
  }
  return At(path, [&] { return DecodeNpy(bytes); });
}

void WriteNpy(const std::string& path, const Tensor& tensor, IfExists if_exists) {
  AtomicFile file(path, if_exists);
  const Tensor plain = InNumPyType(tensor);
  file.Append(At(path, [&] { return NpyHeader(plain); }));
  file.Append(plain.raw_data(), plain.bytes());
  file.Commit();
}

}  // namespace caffe
