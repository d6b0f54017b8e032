#include "data/database_source.hpp"

#include <climits>

#include <google/protobuf/io/coded_stream.h>

#include "base/check.hpp"
#include "data/image_tensor.hpp"
#include "io/file.hpp"
#include "io/weights/wire_reader.hpp"

namespace caffe {
namespace {

// A scalar; or (labels, 1, 1) from caffe_ocr, which repeats the field. Protobuf keeps only the
// last, so this reads the bytes of a Datum that is known to be sound.
Tensor LabelsIn(db::View datum) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(datum.data),
                                                datum.size);
  std::vector<int32_t> labels;
  for (uint32_t tag = stream.ReadTag(); tag != 0; tag = stream.ReadTag()) {
    uint64_t label = 0;
    if (tag != NumberTag(Datum::kLabelFieldNumber)) {
      WireLite::SkipField(&stream, tag);
    } else if (stream.ReadVarint64(&label)) {
      labels.push_back(static_cast<int32_t>(label));
    }
  }
  const int64_t count = labels.size();
  return count > 1 ? Tensor::FromVector({count, 1, 1}, labels)
                   : Tensor::Full({}, ElementType::kInt32, count > 0 ? labels[0] : 0);
}

}  // namespace

Record RecordAt(db::Cursor* cursor, const std::string& path, ColorMode mode) {
  Record record;
  record.place = fmt::format("{}: record {:?}", path, cursor->key());
  const db::View bytes = cursor->value_view();
  const auto datum = std::make_shared<Datum>();
  DOPPIO_REQUIRE(bytes.size <= INT_MAX && datum->ParseFromArray(bytes.data, bytes.size),
                 "{}: it is damaged, or is not a Datum.", record.place);
  record.costly = datum->encoded();
  record.decode = [datum, mode, labels = LabelsIn(bytes)] {
    return Example{ImageTensorOf(*datum, mode, datum), labels};
  };
  return record;
}

DatabaseSource::DatabaseSource(const DataParameter& param, const std::string& definition,
                               ColorMode mode, Random stream)
    : path_(FindFile(param.source(), definition)),
      shuffle_(param.shuffle()),
      mode_(mode),
      stream_(stream) {
  const std::unique_ptr<db::DB> database(
      db::GetDB(param.has_backend() ? param.backend() : db::BackendOf(path_)));
  database->Open(path_, db::READ);
  cursor_.reset(database->NewCursor());
  DOPPIO_REQUIRE(cursor_->valid(), "{}: the database is empty.", path_);
}

Record DatabaseSource::Fetch(int64_t position) {
  if (shuffle_) {
    SeekShuffled(position);
  } else {
    WalkTo(position);
  }
  return Read(position);
}

Record DatabaseSource::Peek(int64_t position) {
  WalkTo(position);
  return Read(position);
}

int64_t DatabaseSource::CountRecords() {
  if (size_ == 0) {
    for (cursor_->SeekToFirst(); cursor_->valid(); cursor_->Next()) {
      ++size_;
    }
  }
  return size_;
}

bool DatabaseSource::HasAnyLabel() {
  Datum datum;
  for (cursor_->SeekToFirst(), index_ = 0; cursor_->valid(); cursor_->Next(), ++index_) {
    // A damaged record is reported when it is read.
    if (!datum.ParseFromString(cursor_->value()) || datum.has_label()) {
      return true;
    }
  }
  return false;
}

void DatabaseSource::WalkTo(int64_t position) {
  while (true) {
    const int64_t wanted = size_ > 0 ? position % size_ : position;
    if (wanted < index_ || !cursor_->valid()) {
      cursor_->SeekToFirst();
      index_ = 0;
    }
    for (; index_ < wanted && cursor_->valid(); ++index_) {
      cursor_->Next();
    }
    if (cursor_->valid()) {
      return;
    }
    size_ = index_;
  }
}

void DatabaseSource::SeekShuffled(int64_t position) {
  if (!order_) {
    keys_.clear();
    for (cursor_->SeekToFirst(); cursor_->valid(); cursor_->Next()) {
      keys_.push_back(cursor_->key());
    }
    order_.emplace(keys_.size(), true, stream_);
  }
  cursor_->Seek(keys_[order_->ItemAt(position)]);
}

}  // namespace caffe
