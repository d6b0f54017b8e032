#include "tools/predict/input_files.hpp"

#include <algorithm>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "io/arrays/npy.hpp"
#include "io/file_kind.hpp"
#include "io/input_guard.hpp"
#include "io/weights/blob_proto.hpp"
#include "solvers/preprocessing.hpp"
#include "tools/flags/image_flags.hpp"
#include "tools/predict/batching.hpp"
#include "tools/predict/input_layout.hpp"

DEFINE_int32(batch_size, 32, "The most images that go through the net at once");

namespace caffe {
namespace {

bool IsArrayFile(const std::string& path) {
  if (ExtensionOf(path) == ".npy") {
    return true;
  }
  RequireNoPipe(path);
  const FileKind kind = KindOfFile(path);
  DOPPIO_REQUIRE(kind != FileKind::kZip,
                 "{} is an archive, but an input takes images or one array. Save that array "
                 "with numpy.save, as an .npy file.",
                 path);
  return kind == FileKind::kNpy;
}

// For each image: the input's height and width, and how much the image was enlarged.
Tensor ImInfoOf(const std::vector<InputImage>& images) {
  std::vector<float> rows;
  for (const auto& [file, framing] : images) {
    rows.push_back(framing.input.height);
    rows.push_back(framing.input.width);
    rows.push_back(static_cast<float>(framing.resized.height) / framing.original.height);
  }
  return Tensor::FromVector({static_cast<int64_t>(images.size()), 3}, rows);
}

Preprocessing& PreprocessingFor(const std::string& blob, NetParameter* net) {
  for (Preprocessing& each : *net->mutable_preprocessing()) {
    if (each.blob() == blob) {
      return each;
    }
  }
  Preprocessing& added = *net->add_preprocessing();
  added.set_blob(blob);
  return added;
}

int64_t FirstSize(const Shape& shape) { return shape.rank() > 0 ? shape[0] : 1; }

}  // namespace

InputFiles::InputFiles(const std::vector<std::string>& entries, NetParameter* net)
    : is_imported_(IsImported(*net)) {
  DOPPIO_REQUIRE(FLAGS_batch_size > 0, "--batch_size is {}, but must be at least 1.",
                 FLAGS_batch_size);
  const std::vector<InputSlot> slots = AssignFiles(entries, net);
  for (const InputSlot& slot : slots) {
    if (!slot.files.empty()) {
      AddSource(slot, net);
    }
  }
  std::vector<std::string> missing;
  for (const InputSlot& slot : slots) {
    if (slot.files.empty() && slot.name == kImInfo && !images_.empty()) {
      makes_im_info_ = true;
    } else if (slot.files.empty()) {
      missing.push_back(slot.name);
    }
  }
  DOPPIO_REQUIRE(missing.empty(), "there is no value for \"{}\". Add --input={}=FILE.",
                 fmt::join(missing, "\", \""), fmt::join(missing, "=FILE,"));
  if (!images_.empty()) {
    PlanBatches(net);
  }
  DOPPIO_REQUIRE(!images_.empty() || GivenImageFlag().empty(),
                 "--{} and its like apply to images. An array is taken as it is.",
                 GivenImageFlag());
  first_ = Read(0);
  for (const InputSlot& slot : slots) {
    const Shape& shape = first_->values.at(slot.name).shape();
    slot.shape->mutable_dim()->Assign(shape.begin(), shape.end());
  }
}

void InputFiles::AddSource(const InputSlot& slot, NetParameter* net) {
  const auto& [blob, shape, files] = slot;
  Source& source = sources_[blob] = {files, ShapeOf(*shape)};
  if (IsArrayFile(files[0])) {
    DOPPIO_REQUIRE(files.size() == 1, "the input \"{}\" has {} files, but takes one array.", blob,
                   files.size());
    source.array = ReadNpy(files[0]);
    DOPPIO_REQUIRE(source.array.count() > 0 || is_imported_,
                   "{}: the array is {}, so there is nothing to predict.", files[0],
                   source.array.shape());
    if (lead_.empty()) {
      lead_ = blob;
      items_ = batch_size_ = std::max<int64_t>(FirstSize(source.array.shape()), 1);
    }
    return;
  }
  DOPPIO_REQUIRE(source.declared.rank() == 0 || HoldsImages(source.declared),
                 "{} is no .npy file, and the input \"{}\" is {}, which cannot take an image: "
                 "that needs N x 1 x H x W or N x 3 x H x W.",
                 files[0], blob, source.declared);
  // So that no result can replace an image that is still to be read.
  std::for_each(files.begin(), files.end(), InputGuard::NoteRead);
  Preprocessing& preprocessing = PreprocessingFor(blob, net);
  ApplyImageFlags(source.declared, &preprocessing);
  source.reader.emplace(preprocessing, source.declared);
  if (files.size() > images_.size()) {
    lead_ = blob;
    images_ = files;
  }
}

void InputFiles::PlanBatches(NetParameter* net) {
  items_ = images_.size();
  const int64_t declared_batch = FirstSize(sources_.at(lead_).declared);
  bool in_step = true;
  bool of_one_size = true;
  for (auto& [blob, source] : sources_) {
    source.in_step = source.reader ? source.files.size() == images_.size()
                                   : source.array.rank() > 0 && source.array.size(0) == items_ &&
                                         FirstSize(source.declared) == declared_batch;
    in_step = in_step && source.in_step;
    of_one_size = of_one_size && (!source.reader || source.reader->fixes_size());
  }
  batch_size_ =
      in_step && PrepareForBatches(declared_batch, net) && of_one_size ? FLAGS_batch_size : 1;
}

InputBatch InputFiles::Read(int64_t batch) const {
  if (batch == 0 && first_) {
    return *first_;
  }
  const int64_t first = batch * batch_size_;
  InputBatch inputs;
  inputs.items = std::min(batch_size_, items_ - first);
  for (const auto& [blob, source] : sources_) {
    if (!source.reader) {
      inputs.values[blob] =
          source.in_step ? source.array.Slice(0, first, inputs.items) : source.array;
      continue;
    }
    const auto begin = source.files.begin() + (source.in_step ? first : 0);
    const auto end = source.in_step ? begin + inputs.items : source.files.end();
    std::vector<InputImage> others;
    inputs.values[blob] =
        source.reader->Read({begin, end}, blob == lead_ ? &inputs.images : &others);
  }
  if (makes_im_info_) {
    inputs.values[kImInfo] = ImInfoOf(inputs.images);
  }
  return inputs;
}

InputBatch InputFiles::Feed(int64_t batch, Net<float>* net) const {
  InputBatch inputs = Read(batch);
  if (const std::string misfit = FirstShapeMismatch(inputs);
      !misfit.empty() && !HasOperators(*net)) {
    std::map<std::string, Shape> declared;
    std::map<std::string, Shape> given;
    for (const auto& [blob, source] : sources_) {
      given[blob] = inputs.values.at(blob).shape();
      declared[blob] = source.declared.rank() > 0 ? source.declared : given[blob];
    }
    DOPPIO_REQUIRE(!MisreadsInputs(declared, given, net),
                   "{}, so an InnerProduct would meet its elements in another order. Transpose it, "
                   "or if it is as meant, give the input that shape.",
                   DescribeShapeMismatch(misfit, inputs));
  }
  for (const auto& [blob, value] : inputs.values) {
    net->set_tensor(blob, value);
  }
  return inputs;
}

PixelCoding InputFiles::coding() const {
  return images_.empty() ? PixelCoding() : sources_.at(lead_).reader->coding();
}

std::string InputFiles::misfit() const {
  const std::string blob = FirstShapeMismatch(*first_);
  if (blob.empty()) {
    return "";
  }
  if (is_imported_ && !sources_.at(blob).reader) {
    return DescribeShapeMismatch(blob, *first_) + ". The net does not work with that shape.";
  }
  return fmt::format("{}. The net does not work with that shape: {}.",
                     DescribeShapeMismatch(blob, *first_),
                     sources_.at(blob).reader
                         ? "add --crop, or give --resize the input's size"
                         : "reshape or transpose the array so that only the first axis differs");
}

std::string InputFiles::FirstShapeMismatch(const InputBatch& batch) const {
  for (const auto& [blob, source] : sources_) {
    const Shape& given = batch.values.at(blob).shape();
    if (source.declared.rank() > 0 &&
        (given.rank() == 0 || given.With(0, 1) != source.declared.With(0, 1))) {
      return blob;
    }
  }
  return "";
}

std::string InputFiles::DescribeShapeMismatch(const std::string& blob,
                                              const InputBatch& batch) const {
  const Source& source = sources_.at(blob);
  return fmt::format("{}: the {} is {}, but the net's input \"{}\" is {}",
                     blob == lead_ && source.reader ? batch.images[0].file : source.files[0],
                     source.reader ? "prepared image" : "array", batch.values.at(blob).shape(),
                     blob, source.declared);
}

}  // namespace caffe
