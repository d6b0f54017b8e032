#include "io/databases/lmdb_lock.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <ctime>

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "io/databases/lmdb_pages.hpp"

namespace caffe::db {
namespace {

constexpr uint32_t kLockFormat = 0x10001;  // LMDB 0.9, with a file lock for each process id.
constexpr pid_t kFirstMadeUpId = 1 << 30;  // Above all real ones.
constexpr off_t kUsersByte = 0;            // Whoever uses the table has a shared lock on it.
// A mutex that another machine took, over a network file system, may never be seen to be freed.
constexpr time_t kLongestWaitSeconds = 5;

// The start of the file. Slots fill the rest.
struct LockTable {
  uint32_t magic;
  uint32_t format;
  pthread_mutex_t slots_mutex;
  uint64_t newest_transaction;
  std::atomic<uint32_t> used_slots;
  alignas(64) pthread_mutex_t writer_mutex;
};

struct alignas(64) ReaderSlot {
  std::atomic<uint64_t> transaction;
  std::atomic<pid_t> id;  // 0 in a free one.
};

// Its locks belong to the open file and not to the process, so they last as long as the mapping.
class LockFile {
 public:
  explicit LockFile(const std::string& folder)
      : folder_(folder), file_(std::fopen((folder + "/lock.mdb").c_str(), "r+e"), std::fclose) {}

  // Maps the table and becomes one of its users. Null on failure.
  std::shared_ptr<void> Join() {
    struct stat status = {};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0 ||
        static_cast<size_t>(status.st_size) < sizeof(LockTable)) {
      return nullptr;
    }
    const size_t size = status.st_size;
    void* const start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file_.get()), 0);
    if (start == MAP_FAILED) {
      return nullptr;
    }
    map_ = {start, [size](void* memory) { munmap(memory, size); }};
    table_ = static_cast<LockTable*>(start);
    slots_ = reinterpret_cast<ReaderSlot*>(table_ + 1);
    capacity_ = (size - sizeof(LockTable)) / sizeof(ReaderSlot);
    const bool is_known = table_->magic == kLmdbMagic && table_->format == kLockFormat;
    if (is_known && Lock(F_OFD_SETLK, F_WRLCK, kUsersByte)) {
      ClearTable();
    }
    return is_known && Lock(F_OFD_SETLKW, F_RDLCK, kUsersByte) ? map_ : nullptr;
  }

  // Frees the slots whose readers have all gone, and then calls `action`, alone with the slots.
  template <typename Action>
  bool WithSlots(const Action& action) {
    const timespec deadline = {std::time(nullptr) + kLongestWaitSeconds, 0};
    const int status = pthread_mutex_timedlock(&table_->slots_mutex, &deadline);
    if (status != 0 &&
        (status != EOWNERDEAD || pthread_mutex_consistent(&table_->slots_mutex) != 0)) {
      return false;
    }
    for (ReaderSlot* slot = slots_; slot != used_end(); ++slot) {
      if (slot->id == IdOf(slot) && Lock(F_OFD_SETLK, F_WRLCK, IdOf(slot))) {
        slot->id = 0;
        Lock(F_OFD_SETLK, F_UNLCK, IdOf(slot));
      }
    }
    const bool result = action();
    pthread_mutex_unlock(&table_->slots_mutex);
    return result;
  }

  bool TakeSlot(uint64_t transaction) {
    ReaderSlot* slot = std::find_if(slots_, used_end(), [&](const ReaderSlot& other) {
      return other.id == IdOf(&other) && other.transaction == transaction;
    });
    if (slot == used_end()) {
      slot =
          std::find_if(slots_, used_end(), [](const ReaderSlot& other) { return other.id == 0; });
    }
    if (slot == slots_ + capacity_ || !Lock(F_OFD_SETLK, F_RDLCK, IdOf(slot))) {
      return false;
    }
    slot->transaction = transaction;
    slot->id = IdOf(slot);
    table_->used_slots += slot == used_end() ? 1 : 0;
    return true;
  }

 private:
  pid_t IdOf(const ReaderSlot* slot) const { return kFirstMadeUpId + (slot - slots_); }
  ReaderSlot* used_end() const { return slots_ + std::min<size_t>(table_->used_slots, capacity_); }

  bool Lock(int command, int16_t type, off_t byte) const {
    struct flock range = {};
    range.l_type = type;
    range.l_start = byte;
    range.l_len = 1;
    return TEMP_FAILURE_RETRY(fcntl(fileno(file_.get()), command, &range)) == 0;
  }

  // The duty of the first user, as the table may be left from a crash, or be a copy.
  void ClearTable() {
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&table_->slots_mutex, &shared);
    pthread_mutex_init(&table_->writer_mutex, &shared);
    pthread_mutexattr_destroy(&shared);
    table_->newest_transaction = LmdbFile(folder_).Newest().transaction;
    table_->used_slots = 0;
  }

  std::string folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::shared_ptr<void> map_;
  LockTable* table_ = nullptr;
  ReaderSlot* slots_ = nullptr;
  size_t capacity_ = 0;
};

// Until this is called, a slot that nobody reads through makes writers grow the file.
void FreeAbandonedSlots(const std::string& folder) {
  try {
    if (LockFile file(folder); file.Join()) {
      file.WithSlots([] { return true; });
    }
  } catch (const Error&) {
    return;  // The database is gone.
  }
}

}  // namespace

std::shared_ptr<void> LockLmdbForReading(const std::string& folder) {
  const uint64_t newest = LmdbFile(folder).Newest().transaction;
  LockFile file(folder);
  std::shared_ptr<void> table = file.Join();
  if (!table || !file.WithSlots([&] { return file.TakeSlot(newest); })) {
    return nullptr;
  }
  return {table.get(), [table, folder](void* /*start*/) mutable {
            table.reset();
            FreeAbandonedSlots(folder);
          }};
}

std::shared_ptr<void> KeepLmdbLocks(const std::string& folder) { return LockFile(folder).Join(); }

}  // namespace caffe::db
