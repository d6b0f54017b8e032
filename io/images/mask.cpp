#include "io/images/mask.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "io/file.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

StoredSamples SamplesOfFile(const std::string& path, std::string_view bytes) {
  const Decoder decoder = FindDecoder(bytes);
  if (decoder == DecodePng) {
    return At(path, [&] { return DecodePngSamples(bytes); });
  }
  if (decoder == DecodeTiff) {
    if (auto samples = At(path, [&] { return DecodeDeepTiffSamples(bytes); })) {
      return std::move(*samples);
    }
  }
  return {DecodeImageFile(path, bytes, ColorMode::kUnchanged)};
}

uint32_t SampleAt(const uint8_t* bytes, int size) {
  uint32_t sample = 0;
  for (int i = 0; i < size; ++i) {
    sample = sample << 8 | bytes[i];
  }
  return sample;
}

uint32_t ValueOfColour(const uint8_t* blue, int size) {
  const uint8_t* const green = blue + size;
  const uint8_t* const red = green + size;
  const uint32_t level = SampleAt(blue, size);
  const bool is_gray = level == SampleAt(green, size) && level == SampleAt(red, size);
  return is_gray ? level : MaskColour(*red, *green, *blue);
}

void ApplyOpacity(const Image& image, int size, std::vector<uint32_t>* values) {
  const auto opacity = [&](size_t i) { return image.pixels[(i + 1) * image.channels - size]; };
  bool only_opacity_varies = false;
  if (std::equal(values->begin() + 1, values->end(), values->begin())) {
    for (size_t i = 0; i < values->size(); ++i) {
      only_opacity_varies |= opacity(i) != opacity(0);
    }
  }
  for (size_t i = 0; i < values->size(); ++i) {
    if (only_opacity_varies || opacity(i) == 0) {
      (*values)[i] = opacity(i);
    }
  }
}

}  // namespace

std::string NameOfMaskValue(uint32_t value) {
  return IsColour(value) ? fmt::format("#{:06x}", value - kColourMark) : std::to_string(value);
}

uint32_t Mask::ColourOf(uint32_t value) const {
  if (value < palette.size()) {
    return palette[value];
  }
  const uint8_t level = value > UINT8_MAX ? value >> 8 : value;
  return IsColour(value) ? value : MaskColour(level, level, level);
}

Mask ReadMask(const std::string& path) {
  const std::string bytes = ReadFile(path);
  StoredSamples samples = SamplesOfFile(path, bytes);
  const Image image = ApplyOrientation(std::move(samples.stored));
  const int size = samples.sample_bytes;
  const int channels = image.channels / size;
  const size_t count = image.pixels.size() / image.channels;
  RequireMemory(count * sizeof(uint32_t));
  Mask mask = {image.height, image.width, std::vector<uint32_t>(count)};
  for (size_t i = 0; i < count; ++i) {
    const uint8_t* const pixel = &image.pixels[i * image.channels];
    mask.values[i] = channels >= 3 ? ValueOfColour(pixel, size) : SampleAt(pixel, size);
  }
  if (channels == 2 || channels == 4) {
    ApplyOpacity(image, size, &mask.values);
  }
  for (const auto& [red, green, blue] : samples.palette) {
    mask.palette.push_back(MaskColour(red, green, blue));
  }
  mask.is_lossy = FindDecoder(bytes) == DecodeJpeg;
  return mask;
}

std::string EncodeMask(const Mask& mask) {
  Palette palette;
  for (const uint32_t colour : mask.palette) {
    palette.push_back({static_cast<uint8_t>(colour >> 16), static_cast<uint8_t>(colour >> 8),
                       static_cast<uint8_t>(colour)});
  }
  Image indices(mask.height, mask.width, 1);
  std::copy(mask.values.begin(), mask.values.end(), indices.pixels.begin());
  return EncodePalettePng(indices, palette);
}

}  // namespace caffe
