#include "tools/input_files.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/graph/filter.hpp"
#include "io/blob_proto.hpp"
#include "io/file_kind.hpp"
#include "io/image.hpp"
#include "io/npy.hpp"
#include "tools/command_line.hpp"
#include "tools/input_defaults.hpp"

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
  const std::vector<std::string> files = FilesAt(path);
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
  DOPPIO_REQUIRE(
      !names.empty(),
      "the net has no Input layer to take {}. Use its deploy version, or the --stage that has one.",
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
  if (path.extension() == ".npy") {
    return true;
  }
  RequireNoPipe(path);
  return KindOfFile(path) == FileKind::kNpy;
}

bool HasPictures(const InputSlot& slot) { return !IsArrayFile(slot.files[0]); }

constexpr char kImInfo[] = "im_info";

// Takes "im_info" out of `slots`, unless an entry gives it. Returns whether it did.
bool SetAsideImInfo(const std::vector<std::string>& entries, std::vector<InputSlot>* slots) {
  const auto slot = std::find_if(slots->begin(), slots->end(),
                                 [](const InputSlot& each) { return each.name == kImInfo; });
  const bool given = std::any_of(entries.begin(), entries.end(), [](const std::string& entry) {
    return entry.rfind(kImInfo + std::string("="), 0) == 0;
  });
  if (slot == slots->end() || given || slots->size() == 1) {
    return false;
  }
  slots->erase(slot);
  return true;
}

// For each picture: the input's height and width, and how much the picture was enlarged.
Tensor ImInfoOf(const std::vector<Picture>& pictures) {
  std::vector<float> rows;
  for (const auto& [file, framing] : pictures) {
    rows.push_back(framing.input.height);
    rows.push_back(framing.input.width);
    rows.push_back(static_cast<float>(framing.resized.height) / framing.original.height);
  }
  return Tensor::FromVector({static_cast<int64_t>(pictures.size()), 3}, rows);
}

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

// Whether the layer would run the pictures of a batch together, as those converted from a trace of
// one picture do.
bool MergesItems(const LayerParameter& layer) {
  if (layer.type() == "Flatten") {
    return layer.flatten_param().axis() == 0 && layer.flatten_param().end_axis() != 0;
  }
  const ReshapeParameter& reshape = layer.reshape_param();
  if (reshape.axis() != 0 || reshape.shape().dim().empty()) {
    return false;
  }
  // An inferred first axis may or may not be the batch's.
  return reshape.shape().dim(0) == 1 || (reshape.shape().dim(0) < 0 && !FlagIsGiven("batch_size"));
}

bool ItemsDiffer(const Shape& given, const Shape& declared) {
  return declared.rank() > 0 && (given.rank() == 0 || given.With(0, 1) != declared.With(0, 1));
}

// The sizes of an item's axes that are longer than 1.
std::vector<int64_t> LongAxes(const Shape& batch) {
  std::vector<int64_t> sizes(batch.begin() + std::min(batch.rank(), 1), batch.end());
  sizes.erase(std::remove(sizes.begin(), sizes.end(), 1), sizes.end());
  return sizes;
}

// InnerProduct takes any array that has the right number of elements, and would misread this one.
void CheckAxisOrder(const std::string& file, const Shape& given, const InputSlot& slot,
                    const NetParameter& net) {
  const Shape declared = ShapeOf(*slot.shape);
  const std::vector<int64_t> got = LongAxes(given);
  const std::vector<int64_t> wanted = LongAxes(declared);
  if (got == wanted || !std::is_permutation(got.begin(), got.end(), wanted.begin(), wanted.end())) {
    return;
  }
  const bool flattens =
      std::any_of(net.layer().begin(), net.layer().end(),
                  [](const LayerParameter& layer) { return layer.type() == "InnerProduct"; });
  const bool channels_moved = given[1] != declared[1];
  const std::string message = fmt::format(
      "{}: the array is {}, but the net's input \"{}\" is {}: the same axes in another order. "
      "Transpose the array, or if it is as meant, give the input that shape.",
      file, given, slot.name, declared);
  DOPPIO_REQUIRE(!flattens || !channels_moved, "{}", message);
  LOG_IF(WARNING, flattens || channels_moved) << message;
}

}  // namespace

InputFiles::InputFiles(const std::vector<std::string>& entries, NetParameter* net) {
  DOPPIO_REQUIRE(FLAGS_batch_size > 0, "--batch_size is {}, but must be at least 1.",
                 FLAGS_batch_size);
  const NetParameter whole_net = std::exchange(*net, FilterByState(*net));
  TakePictureDefaults(*net);
  std::vector<InputSlot> slots = InputSlots(net);
  makes_im_info_ = SetAsideImInfo(entries, &slots);
  for (const std::string& entry : entries) {
    AssignFile(entry, &slots);
  }
  RequireFilesForAll(slots);
  const auto with_pictures = std::find_if(slots.begin(), slots.end(), HasPictures);
  if (with_pictures == slots.end()) {
    DOPPIO_REQUIRE(GivenPictureFlag().empty(),
                   "--{} and its like apply to pictures. An array is taken as it is.",
                   GivenPictureFlag());
    DOPPIO_REQUIRE(!makes_im_info_, "there is no value for \"{0}\". Add --input={0}=FILE.",
                   kImInfo);
  } else if (GivenPictureFlag().empty()) {
    WarnOfOtherPreparation(whole_net, *net, with_pictures->name);
  }
  if (slots.empty()) {
    return;
  }
  const InputSlot& lead = with_pictures == slots.end() ? slots[0] : *with_pictures;
  lead_ = lead.name;
  const bool in_step = std::all_of(slots.begin(), slots.end(), [&](const InputSlot& slot) {
    return slot.files.size() == lead.files.size() && HasPictures(slot);
  });
  const bool singly = makes_im_info_ || InputSizeVaries() ||
                      std::any_of(net->layer().begin(), net->layer().end(), MergesItems);
  const int64_t most = singly ? 1 : FLAGS_batch_size;
  for (const InputSlot& slot : slots) {
    const Shape whole = AddSource(slot.name, ShapeOf(*slot.shape), slot.files);
    if (!HasPictures(slot)) {
      CheckAxisOrder(slot.files[0], whole, slot, *net);
    }
    const Shape first = in_step ? whole.With(0, std::min(whole[0], most)) : whole;
    slot.shape->mutable_dim()->Assign(first.begin(), first.end());
    if (slot.name == lead_ && whole.rank() > 0) {
      items_ = whole[0];
      batch_size_ = first[0];
    }
  }
}

Shape InputFiles::AddSource(const std::string& blob, const Shape& declared,
                            const std::vector<std::string>& files) {
  Source& source = sources_[blob];
  source.files = files;
  if (!IsArrayFile(files[0])) {
    DOPPIO_REQUIRE(KindOfFile(files[0]) != FileKind::kZip,
                   "{} is an archive, but the input \"{}\" takes pictures or one array. Save that "
                   "array with numpy.save, as an .npy file.",
                   files[0], blob);
    const Shape shape = PictureBatchShape(blob, declared, files);
    const Shape item = source.reader.emplace(shape.Sub(1, 4)).ShapeOf(files[0]);
    if (misfit_.empty() && declared.rank() > 0 && item != shape.Sub(1)) {
      misfit_ = fmt::format(
          "{}: --resize makes the picture {}, but the net's input \"{}\" is {}. The net does not "
          "work at that size: add --crop, or leave out --resize.",
          files[0], item, blob, declared);
    }
    return Shape{shape[0]}.Append(item);
  }
  DOPPIO_REQUIRE(files.size() == 1, "the input \"{}\" has {} files, but takes one array.", blob,
                 files.size());
  source.array = ReadNpy(files[0]);
  const Shape& shape = source.array.shape();
  DOPPIO_REQUIRE(shape.count() > 0, "{}: the array is {}, so there is nothing to predict.",
                 files[0], shape);
  if (misfit_.empty() && ItemsDiffer(shape, declared)) {
    misfit_ = fmt::format(
        "{}: the array is {}, but the net's input \"{}\" is {}. The net does not work with the "
        "array's shape: reshape or transpose it so that only the first axis differs.",
        files[0], shape, blob, declared);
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
    std::vector<Picture> others;
    inputs.values[blob] =
        source.reader->Read({first, last}, blob == lead_ ? &inputs.pictures : &others);
  }
  if (makes_im_info_) {
    inputs.values[kImInfo] = ImInfoOf(inputs.pictures);
  }
  inputs.items = std::min(batch_size_, items_ - batch * batch_size_);
  return inputs;
}

std::vector<ValueRange> InputFiles::ranges() const {
  const auto lead = sources_.find(lead_);
  return lead != sources_.end() && lead->second.reader ? lead->second.reader->ranges()
                                                       : std::vector<ValueRange>();
}

std::vector<std::string> InputFiles::paths() const {
  std::vector<std::string> paths = {MeanFile()};
  for (const auto& [blob, source] : sources_) {
    paths.insert(paths.end(), source.files.begin(), source.files.end());
  }
  return paths;
}

}  // namespace caffe
