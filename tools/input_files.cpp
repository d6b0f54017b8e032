#include "tools/input_files.hpp"

#include <algorithm>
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

DEFINE_int32(batch_size, 32, "How many pictures go through the net at once");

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

void AddFiles(const std::string& path, InputSlot* slot) {
  std::error_code ignored;
  const std::vector<std::string> files =
      std::filesystem::is_directory(path, ignored) ? PicturesIn(path) : std::vector{path};
  slot->files.insert(slot->files.end(), files.begin(), files.end());
}

void AssignFile(const std::string& entry, std::vector<InputSlot>* slots) {
  std::vector<std::string> names;
  for (InputSlot& slot : *slots) {
    if (entry.rfind(slot.name + "=", 0) == 0) {
      AddFiles(entry.substr(slot.name.size() + 1), &slot);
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
  AddFiles(entry, &slots->front());
}

void RequireFilesForAll(const std::vector<InputSlot>& slots) {
  std::vector<std::string> missing;
  for (const InputSlot& slot : slots) {
    if (slot.files.empty()) {
      missing.push_back(slot.name);
    }
  }
  DOPPIO_REQUIRE(missing.empty(), "there is no value for \"{}\". Add --input={}=FILE.",
                 fmt::join(missing, "\", \""), fmt::join(missing, "=FILE,"));
}

bool IsArrayFile(const std::filesystem::path& path) {
  return path.extension() == ".npy" || KindOfFile(path) == FileKind::kNpy;
}

bool HasPictures(const InputSlot& slot) { return !IsArrayFile(slot.files[0]); }

// A blob with no declared shape takes colour, and the size of the first picture.
Shape PictureBatchShape(const std::string& blob, Shape shape,
                        const std::vector<std::string>& files) {
  if (shape.rank() == 0) {
    const Image first = ReadImage(files[0]);
    shape = {1, first.channels, first.height, first.width};
  }
  DOPPIO_REQUIRE(shape.rank() == 4 && (shape[1] == 1 || shape[1] == 3) && shape.count(2) > 0,
                 "{} is no .npy file, and the input \"{}\" is {}, which cannot take a picture: "
                 "that needs N x 1 x H x W or N x 3 x H x W.",
                 files[0], blob, shape);
  return shape.With(0, files.size());
}

bool ItemsDiffer(const Shape& given, const Shape& declared) {
  return declared.rank() > 0 && (given.rank() == 0 || given.With(0, 1) != declared.With(0, 1));
}

}  // namespace

InputFiles::InputFiles(const std::vector<std::string>& entries, NetParameter* net) {
  DOPPIO_REQUIRE(FLAGS_batch_size > 0, "--batch_size is {}, but must be at least 1.",
                 FLAGS_batch_size);
  *net = FilterByState(std::move(*net));
  std::vector<InputSlot> slots = InputSlots(net);
  for (const std::string& entry : entries) {
    AssignFile(entry, &slots);
  }
  RequireFilesForAll(slots);
  DOPPIO_REQUIRE(!HasPictureFlags() || std::any_of(slots.begin(), slots.end(), HasPictures),
                 "--mean, --scale and --channel_order apply to pictures. An array is taken as it "
                 "is.");
  const auto in_step = [&](const InputSlot& slot) {
    return slot.files.size() == slots[0].files.size() && HasPictures(slot);
  };
  if (!slots.empty() && std::all_of(slots.begin(), slots.end(), in_step)) {
    items_ = slots[0].files.size();
    batch_size_ = FLAGS_batch_size;
  }
  for (const InputSlot& slot : slots) {
    const Shape whole = AddSource(slot.name, ShapeOf(*slot.shape), slot.files);
    const Shape first = batch_count() > 1 ? whole.With(0, batch_size_) : whole;
    slot.shape->mutable_dim()->Assign(first.begin(), first.end());
  }
}

Shape InputFiles::AddSource(const std::string& blob, const Shape& declared,
                            const std::vector<std::string>& files) {
  Source& source = sources_[blob];
  source.files = files;
  if (!IsArrayFile(files[0])) {
    const Shape shape = PictureBatchShape(blob, declared, files);
    source.reader.emplace(shape.Sub(1, 4));
    return shape;
  }
  DOPPIO_REQUIRE(files.size() == 1, "the input \"{}\" has {} files, but takes one array.", blob,
                 files.size());
  source.array = ReadNpy(files[0]);
  const Shape& shape = source.array.shape();
  DOPPIO_REQUIRE(shape.count() > 0, "{}: the array is {}, so there is nothing to predict.",
                 files[0], shape);
  if (misfit_.empty() && ItemsDiffer(shape, declared)) {
    misfit_ = fmt::format("{}: the array is {}, but the net's input \"{}\" is {}.", files[0], shape,
                          blob, declared);
  }
  return shape;
}

InputBatch InputFiles::Read(int64_t batch) const {
  InputBatch inputs;
  for (const auto& [blob, source] : sources_) {
    if (!source.reader) {
      inputs.values[blob] = source.array;
      continue;
    }
    const auto first = source.files.begin() + batch * batch_size_;
    const auto last = batch + 1 < batch_count() ? first + batch_size_ : source.files.end();
    inputs.values[blob] = source.reader->Read(std::vector<std::string>(first, last));
    inputs.pictures.insert(inputs.pictures.end(), first, last);
  }
  return inputs;
}

std::vector<std::string> InputFiles::paths() const {
  std::vector<std::string> paths = {MeanFile()};
  for (const auto& [blob, source] : sources_) {
    paths.insert(paths.end(), source.files.begin(), source.files.end());
  }
  return paths;
}

}  // namespace caffe
