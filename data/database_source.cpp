#include "data/database_source.hpp"

#include <climits>

#include "base/check.hpp"
#include "data/picture.hpp"
#include "io/file.hpp"

namespace caffe {

Record RecordAt(db::Cursor* cursor, const std::string& path, ColorMode mode) {
  Record record;
  record.place = fmt::format("{}: record {:?}", path, cursor->key());
  const db::View bytes = cursor->value_view();
  const auto datum = std::make_shared<Datum>();
  DOPPIO_REQUIRE(bytes.size <= INT_MAX && datum->ParseFromArray(bytes.data, bytes.size),
                 "{}: it is damaged, or is not a Datum.", record.place);
  record.costly = datum->encoded();
  record.decode = [datum, mode] {
    return Example{PictureOf(*datum, mode, datum),
                   Tensor::Full({}, ElementType::kInt32, datum->label())};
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
