// What the HDF5 reader and writer share.
#pragma once

#include <mutex>
#include <string>

#include <hdf5/serial/hdf5.h>

#include "base/element_type.hpp"
#include "base/fork.hpp"
#include "base/shape.hpp"

namespace caffe {

// Hold this around every call into the HDF5 library, which may not be thread-safe. While it is
// held, the library prints no errors. The lock is recursive.
class Hdf5Lock {
 public:
  Hdf5Lock();
  ~Hdf5Lock();

 private:
  ForkDelay delay_;
  std::lock_guard<std::recursive_mutex> guard_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

// Owns an identifier of any kind. A negative one, as a failed call returns, is not valid.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle() { Close(); }

  hid_t id() const { return id_; }
  bool valid() const { return id_ >= 0; }
  // Returns whether that succeeded.
  bool Close();

 private:
  hid_t id_;
};

// The functions below need the lock.

hid_t Hdf5TypeOf(ElementType type);
Hdf5Handle Hdf5SpaceOf(const Shape& shape);
// H5I_GROUP, H5I_DATASET, or H5I_BADID if there is nothing of that name.
H5I_type_t Hdf5KindOf(const Hdf5Handle& file, const std::string& name);
// Throws if a file or a dataset that `dataset` takes its values from is missing or too short.
void RequireHdf5Sources(const Hdf5Handle& dataset, int depth = 0);
// The HDF5 library's message for the root cause of its last failed call.
std::string Hdf5Failure();

}  // namespace caffe
