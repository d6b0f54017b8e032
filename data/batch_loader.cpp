#include "data/batch_loader.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

Tensor RowOf(const Tensor& batch, int64_t row) {
  char* const start = static_cast<char*>(batch.raw_data()) + row * (batch.bytes() / batch.size(0));
  return Tensor::Borrow(start, batch.shape().Sub(1), batch.type());
}

// Moves the kept rows from `first_row` on together. Returns the first row that is then free.
int64_t CloseGaps(const std::vector<Tensor>& batch, int64_t first_row,
                  const std::vector<char>& kept) {
  int64_t free_row = first_row;
  int64_t row = first_row;
  for (const char keep : kept) {
    if (keep != 0 && row != free_row) {
      for (const Tensor& top : batch) {
        RowOf(top, free_row).CopyFrom(RowOf(top, row));
      }
    }
    free_row += keep;
    ++row;
  }
  return free_row;
}

// See Source::GivesLists.
Tensor JoinLists(const std::map<int64_t, Tensor>& lists, ElementType type) {
  int64_t rows = 0;
  for (const auto& [position, list] : lists) {
    rows += list.size(0);
  }
  const int64_t width = lists.begin()->second.size(1);
  Tensor joined = Tensor::Full({1, 1, std::max<int64_t>(rows, 1), 1 + width}, type, -1);
  int64_t first = 0;
  int item = 0;
  for (const auto& [position, list] : lists) {
    const Tensor part = joined.Reshape(joined.shape().Sub(2)).Slice(0, first, list.size(0));
    part.Slice(1, 0, 1).Fill(item++);
    part.Slice(1, 1, width).CopyFrom(list);
    first += list.size(0);
  }
  return joined;
}

}  // namespace

BatchLoader::BatchLoader(std::unique_ptr<Source> source, Options options)
    : source_(std::move(source)), options_(std::move(options)) {
  DOPPIO_REQUIRE(options_.batch_size > 0, "batch_size is {}. Set it to 1 or more.",
                 options_.batch_size);
}

std::vector<Shape> BatchLoader::PeekShapes() {
  for (int64_t position = 0;; ++position) {
    const Record record = source_->Peek(position);
    const Example example = InRecord(record.place, record.decode);
    if (!example.empty()) {
      std::vector<Shape> shapes = InRecord(record.place, [&] { return BatchShapes(example); });
      if (has_lists()) {
        shapes.push_back(JoinLists({{0, example[1]}}, example[1].type()).shape());
      }
      return shapes;
    }
  }
}

std::vector<Tensor> BatchLoader::Load(int64_t* position) {
  Record record;
  Example example;
  while (example.empty()) {
    record = source_->Fetch(shard_.InWhole((*position)++));
    example = InRecord(record.place, record.decode);
  }
  std::vector<Tensor> batch;
  lists_.clear();
  InRecord(record.place, [&] {
    for (const Shape& shape : BatchShapes(example)) {
      batch.push_back(Tensor::Empty(shape, options_.transformation->type(), Layout::kPlain,
                                    options_.allocator));
    }
    Store(example, *position - 1, batch, 0);
  });
  places_ = {record.place};
  for (int64_t row = 1; row < options_.batch_size;) {
    const int64_t first = std::exchange(*position, *position + options_.batch_size - row);
    row = CloseGaps(batch, row, FillRows(batch, row, first, record.costly ? options_.threads : 1));
  }
  if (has_lists()) {
    batch.push_back(JoinLists(lists_, options_.transformation->type()));
  }
  return batch;
}

std::vector<Shape> BatchLoader::BatchShapes(const Example& example) const {
  std::vector<Shape> shapes(has_lists() ? 1 : options_.tops, {options_.batch_size});
  shapes[0].Append(options_.transformation->ResultShape(example[0].shape()));
  for (size_t top = 1; top < shapes.size(); ++top) {
    shapes[top].Append(example[top].shape());
  }
  return shapes;
}

void BatchLoader::Store(const Example& example, int64_t position, const std::vector<Tensor>& batch,
                        int64_t row) {
  options_.transformation->Apply(example[0], options_.stream.ForkAt(shard_.InWhole(position)),
                                 RowOf(batch[0], row));
  for (size_t top = 1; top < batch.size(); ++top) {
    const Tensor place = RowOf(batch[top], row);
    DOPPIO_REQUIRE(example[top].shape() == place.shape(),
                   "it has {} for top number {}, but the first record of its batch has {}. Pad "
                   "the records to one length.",
                   Counted(example[top].count(), "value"), top + 1, place.count());
    place.CopyFrom(example[top]);
  }
  if (has_lists()) {
    const std::lock_guard lock(lists_mutex_);
    lists_[position] = example[1];
  }
}

std::vector<char> BatchLoader::FillRows(const std::vector<Tensor>& batch, int64_t first_row,
                                        int64_t first_position, int threads) {
  const int64_t count = options_.batch_size - first_row;
  std::vector<char> kept(count);
  std::vector<std::string> places(count);
  std::vector<std::exception_ptr> errors(count);
  std::mutex source_mutex;
  int64_t next = 0;
  const auto fill_next_row = [&] {
    std::unique_lock lock(source_mutex);
    const int64_t i = next++;
    if (i >= count) {
      return false;
    }
    try {
      Record record = source_->Fetch(shard_.InWhole(first_position + i));
      lock.unlock();
      const Example example = InRecord(record.place, record.decode);
      if (!example.empty()) {
        InRecord(record.place, [&] { Store(example, first_position + i, batch, first_row + i); });
        kept[i] = 1;
        places[i] = std::move(record.place);
      }
    } catch (...) {
      errors[i] = std::current_exception();
    }
    return true;
  };
  workers_.Run(std::min<int64_t>(threads, count), [&] {
    while (fill_next_row()) {
    }
  });
  for (int64_t i = 0; i < count; ++i) {
    if (errors[i]) {
      std::rethrow_exception(errors[i]);
    }
    if (kept[i] != 0) {
      places_.push_back(std::move(places[i]));
    }
  }
  return kept;
}

}  // namespace caffe
