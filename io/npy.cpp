#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"

namespace caffe {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kNpyAlignment = 64;

struct Half {
  uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 0x1F;
    const auto fraction = static_cast<float>(bits & 0x3FF);
    float size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 0x1F) {
      size = fraction == 0 ? INFINITY : NAN;
    }
    return (bits >> 15) != 0 ? -size : size;
  }
};

// Fills `tensor` from elements that need not be aligned.
template <typename Stored, typename Held>
void ConvertElements(const char* bytes, bool big_endian, const Tensor& tensor) {
  Held* out = tensor.data<Held>();
  if (std::is_same_v<Stored, Held> && !big_endian) {
    std::memcpy(out, bytes, tensor.bytes());
    return;
  }
  for (int64_t i = 0, count = tensor.count(); i < count; ++i) {
    std::array<char, sizeof(Stored)> element;
    std::memcpy(element.data(), bytes + i * sizeof(Stored), sizeof(Stored));
    if (big_endian) {
      std::reverse(element.begin(), element.end());
    }
    Stored value;
    std::memcpy(&value, element.data(), sizeof(Stored));
    out[i] = static_cast<Held>(value);
  }
}

struct NpyType {
  std::string_view code;
  size_t size;
  ElementType held_as;
  void (*convert)(const char*, bool, const Tensor&);
};

template <typename Stored, typename Held = Stored>
constexpr NpyType TypeRow(std::string_view code) {
  return {code, sizeof(Stored), ElementTypeOf<Held>(), ConvertElements<Stored, Held>};
}

// Writing takes the first row that is held as the tensor's type.
constexpr std::array kNpyTypes = {
    TypeRow<float>("f4"),
    TypeRow<double>("f8"),
    TypeRow<int8_t>("i1"),
    TypeRow<uint8_t>("u1"),
    TypeRow<int32_t>("i4"),
    TypeRow<uint32_t>("u4"),
    TypeRow<int64_t>("i8"),
    TypeRow<uint8_t>("b1"),
    TypeRow<int16_t, int32_t>("i2"),
    TypeRow<uint16_t, int32_t>("u2"),
    TypeRow<uint64_t, int64_t>("u8"),
    TypeRow<Half, float>("f2"),
};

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

// `descr` is such as "<f4".
const NpyType& FindNpyType(std::string_view descr) {
  for (const NpyType& type : kNpyTypes) {
    if (!descr.empty() && descr.substr(1) == type.code) {
      return type;
    }
  }
  Fail("the array's type is \"{}\", not a plain number. Save it with .astype(np.float32).", descr);
}

Shape Reversed(const Shape& shape) {
  return {std::make_reverse_iterator(shape.end()), std::make_reverse_iterator(shape.begin())};
}

Tensor ReverseAxes(const Tensor& tensor) {
  return tensor.Strided(Reversed(tensor.shape()), Reversed(tensor.strides())).Clone();
}

}  // namespace

Tensor DecodeNpy(const std::string& bytes) {
  std::string_view elements = bytes;
  const std::string_view dictionary = TakeDictionary(&elements);
  const std::string_view quoted = ValueOfKey(dictionary, "descr").substr(1);
  const std::string_view descr = quoted.substr(0, quoted.find_first_of("'\""));
  const NpyType& type = FindNpyType(descr);
  const bool fortran = ValueOfKey(dictionary, "fortran_order")[0] == 'T';
  const Shape shape = ParseTuple(ValueOfKey(dictionary, "shape"));
  const auto present = static_cast<int64_t>(elements.size() / type.size);
  DOPPIO_REQUIRE(shape.count() <= present,
                 "the array is cut short: its shape {} has {} elements, and {} are there.", shape,
                 shape.count(), present);
  const Tensor tensor = Tensor::Empty(fortran ? Reversed(shape) : shape, type.held_as);
  type.convert(elements.data(), descr[0] == '>', tensor);
  return fortran ? ReverseAxes(tensor) : tensor;
}

std::string NpyHeader(const Tensor& tensor) {
  DOPPIO_REQUIRE(tensor.defined(), "there is no array to write.");
  const NpyType& type = *std::find_if(kNpyTypes.begin(), kNpyTypes.end(), [&](const NpyType& row) {
    return row.held_as == tensor.type();
  });
  std::string dictionary = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", type.size == 1 ? '|' : '<',
      type.code, fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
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

void WriteNpy(const std::string& path, const Tensor& tensor) {
  AtomicFile file(path);
  file.Append(At(path, [&] { return NpyHeader(tensor); }));
  const Tensor plain = tensor.To(tensor.type());
  file.Append(plain.raw_data(), plain.bytes());
  file.Commit();
}

}  // namespace caffe
