#include "tools/input_files.hpp"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/graph/filter.hpp"
#include "io/blob_proto.hpp"
#include "io/file_kind.hpp"
#include "io/image.hpp"
#include "io/npy.hpp"
#include "tools/command_line.hpp"

DEFINE_string(mean, "", "Subtracted from a picture's pixels: one value, or three in BGR order");
DEFINE_double(scale, 1, "Multiplies a picture's pixels, 0 to 255, after --mean");

namespace caffe {
namespace {

// A top of an Input layer, and the shape that it declares.
struct InputSlot {
  std::string name;
  BlobShape* shape;
  std::vector<std::string> files;
};

// Gives each top a shape of its own, which is empty where the layer declares none.
std::vector<InputSlot> InputSlots(NetParameter* net) {
  std::vector<InputSlot> slots;
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (layer.type() != "Input") {
      continue;
    }
    auto& shapes = *layer.mutable_input_param()->mutable_shape();
    const BlobShape first = shapes.empty() ? BlobShape() : shapes[0];
    for (int i = 0; i < layer.top_size(); ++i) {
      if (i == shapes.size()) {
        *shapes.Add() = first;
      }
      slots.push_back({layer.top(i), &shapes[i], {}});
    }
  }
  return slots;
}

void AssignFile(const std::string& entry, std::vector<InputSlot>* slots) {
  std::vector<std::string> names;
  for (InputSlot& slot : *slots) {
    if (entry.rfind(slot.name + "=", 0) == 0) {
      slot.files.push_back(entry.substr(slot.name.size() + 1));
      return;
    }
    names.push_back(slot.name);
  }
  DOPPIO_REQUIRE(!names.empty(), "the net has no Input layer to take {}. Use its deploy version.",
                 entry);
  const std::string blob = entry.substr(0, entry.find('='));
  DOPPIO_REQUIRE(blob == entry || std::filesystem::exists(entry),
                 "the net has no input \"{}\", only \"{}\".{}", blob, fmt::join(names, "\", \""),
                 DidYouMean(blob, names));
  DOPPIO_REQUIRE(names.size() == 1,
                 "the net has the inputs \"{}\". Say which one takes {}, as in --input={}={}.",
                 fmt::join(names, "\", \""), entry, names[0], entry);
  slots->front().files.push_back(entry);
}

// One for each channel.
std::vector<double> MeanValues(int channels) {
  std::vector<double> means;
  for (const std::string& word : SplitList(FLAGS_mean)) {
    char* end = nullptr;
    means.push_back(std::strtod(word.c_str(), &end));
    DOPPIO_REQUIRE(*end == '\0', "--mean takes numbers, not \"{}\".", word);
  }
  DOPPIO_REQUIRE(means.size() <= 1 || static_cast<int>(means.size()) == channels,
                 "--mean has {} values, but the input has {}.", means.size(),
                 Counted(channels, "channel"));
  means.resize(channels, means.empty() ? 0 : means[0]);
  return means;
}

void AppendPlanes(const Image& image, std::vector<float>* values) {
  const std::vector<double> means = MeanValues(image.channels);
  for (int channel = 0; channel < image.channels; ++channel) {
    for (size_t i = channel; i < image.pixels.size(); i += image.channels) {
      values->push_back((image.pixels[i] - means[channel]) * FLAGS_scale);
    }
  }
}

// A blob with no declared shape takes colour, and the size of the first picture.
Tensor ReadPictures(const InputSlot& slot) {
  Shape shape = ShapeOf(*slot.shape);
  if (shape.rank() == 0) {
    const Image first = ReadImage(slot.files[0]);
    shape = {1, first.channels, first.height, first.width};
  }
  DOPPIO_REQUIRE(shape.rank() == 4 && (shape[1] == 1 || shape[1] == 3) && shape.count(2) > 0,
                 "{} is no .npy file, and the input \"{}\" is {}, which cannot take a picture: "
                 "that needs N x 1 x H x W or N x 3 x H x W.",
                 slot.files[0], slot.name, shape);
  shape[0] = slot.files.size();
  RequireMemory(shape.count() * sizeof(float));
  const std::vector<int> sizes = shape.ToInts();
  std::vector<float> values;
  for (const std::string& file : slot.files) {
    const Image image = ReadImage(file, shape[1] == 1 ? ColorMode::kGray : ColorMode::kColor);
    AppendPlanes(Resize(image, sizes[2], sizes[3]), &values);
  }
  return Tensor::FromVector(shape, std::move(values));
}

FileInput ReadSlot(const InputSlot& slot) {
  const std::filesystem::path first = slot.files[0];
  if (first.extension() != ".npy" && KindOfFile(first) != FileKind::kNpy) {
    return {ReadPictures(slot), slot.files};
  }
  DOPPIO_REQUIRE(slot.files.size() == 1, "the input \"{}\" has {} files, but takes one array.",
                 slot.name, slot.files.size());
  return {ReadNpy(first).To(ElementType::kFloat32), {}};
}

}  // namespace

std::map<std::string, FileInput> ReadInputFiles(const std::vector<std::string>& entries,
                                                NetParameter* net) {
  *net = FilterByState(std::move(*net));
  std::vector<InputSlot> slots = InputSlots(net);
  for (const std::string& entry : entries) {
    AssignFile(entry, &slots);
  }
  std::vector<std::string> missing;
  for (const InputSlot& slot : slots) {
    if (slot.files.empty()) {
      missing.push_back(slot.name);
    }
  }
  DOPPIO_REQUIRE(missing.empty(), "there is no value for \"{}\". Add --input={}=FILE.",
                 fmt::join(missing, "\", \""), fmt::join(missing, "=FILE,"));
  std::map<std::string, FileInput> inputs;
  bool has_pictures = false;
  for (const InputSlot& slot : slots) {
    const FileInput& input = inputs[slot.name] = ReadSlot(slot);
    slot.shape->mutable_dim()->Assign(input.value.shape().begin(), input.value.shape().end());
    has_pictures = has_pictures || !input.pictures.empty();
  }
  DOPPIO_REQUIRE(has_pictures || !(FlagIsGiven("mean") || FlagIsGiven("scale")),
                 "--mean and --scale apply to pictures. An array is taken as it is.");
  return inputs;
}

}  // namespace caffe
