#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "io/databases/database.hpp"
#include "io/image.hpp"

namespace caffe {

// The Datum at the cursor of the database `path`, which decodes to an image and a label. The result
// stays valid after the cursor moves.
Record RecordAt(db::Cursor* cursor, const std::string& path, ColorMode mode);

// Reads the Datum records of a database, each as an image and a label. Without shuffling, records
// are streamed in key order. With shuffling, all the keys are first read into memory.
class DatabaseSource : public Source {
 public:
  DatabaseSource(const DataParameter& param, const std::string& definition, ColorMode mode,
                 Random stream);

  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t stated_records() const override { return cursor_->stated_records(); }
  int64_t CountRecords() override;
  std::vector<int64_t> ShuffledCounts() override {
    return shuffle_ ? std::vector{CountRecords()} : std::vector<int64_t>();
  }
  // Reads until it finds a record with a label, because a writer may omit a label of 0.
  bool HasAnyLabel();

 protected:
  // The record at the cursor, which stands at `position`.
  virtual Record Read(int64_t position) const { return RecordAt(cursor(), path_, mode_); }

  db::Cursor* cursor() const { return cursor_.get(); }
  const std::string& path() const { return path_; }

 private:
  void WalkTo(int64_t position);
  void SeekShuffled(int64_t position);

  std::string path_;
  bool shuffle_;
  ColorMode mode_;
  Random stream_;
  std::unique_ptr<db::Cursor> cursor_;

  // Without shuffling.
  int64_t index_ = 0;  // Of the record at the cursor.
  // 0 until the cursor first reaches the end, since counting may need a full scan.
  int64_t size_ = 0;

  // With shuffling.
  std::vector<std::string> keys_;
  std::optional<EpochOrder> order_;
};

}  // namespace caffe
