// HDF5 files. A name is a path from the file's root, such as "data/conv1/0". Any thread may use
// these classes: their calls into the HDF5 library are serialised. Every Error names the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

class Hdf5Handle;

// An array of numbers in a file, which it keeps open.
class Hdf5Dataset {
 public:
  const Shape& shape() const { return shape_; }
  // The element type nearest to the stored one.
  ElementType type() const { return type_; }

  // These two throw if the values are not stored in the file itself.
  Tensor Read() const { return Read(type_); }
  Tensor Read(ElementType type) const;
  // Fills `rows`, a plain tensor of any type, from row `first` on. A row is an index of axis 0.
  void ReadRows(int64_t first, const Tensor& rows) const;

 private:
  friend class Hdf5Reader;

  Hdf5Dataset(std::shared_ptr<Hdf5Handle> handle, std::string place);

  std::shared_ptr<Hdf5Handle> handle_;
  std::string place_;  // For errors.
  Shape shape_;
  ElementType type_;
};

class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::string& path);

  const std::string& path() const { return path_; }
  bool HasDataset(const std::string& name) const;
  bool HasGroup(const std::string& name) const;
  // The names of a group's own members, sorted.
  std::vector<std::string> List(const std::string& group = "/") const;

  // Throws if any of its values would have to come from a file that is missing or too short.
  Hdf5Dataset Dataset(const std::string& name) const;
  int ReadInt(const std::string& name) const;
  std::string ReadString(const std::string& name) const;

 private:
  std::shared_ptr<Hdf5Handle> OpenDataset(const std::string& name) const;

  std::string path_;
  std::shared_ptr<Hdf5Handle> file_;
};

// Writes a file under a temporary name until Publish or Commit. Groups are created as needed.
class Hdf5Writer {
 public:
  explicit Hdf5Writer(const std::string& path, IfExists if_exists = IfExists::kReplace);
  ~Hdf5Writer();

  // Does nothing if the group is there.
  void MakeGroup(const std::string& name);
  void Write(const std::string& name, const Tensor& tensor);
  // Adds rows to a dataset, which the first call makes. All rows have one shape.
  void Append(const std::string& name, const Tensor& rows);
  void WriteInt(const std::string& name, int value);
  void WriteString(const std::string& name, const std::string& text);
  // Makes all that has been written readable under the file's name. More may be written after it.
  void Publish();
  // Must be the last call.
  void Commit();

 private:
  void NameFile();
  void WriteDataset(const std::string& name, int64_t type, const Shape& shape, const void* data);

  std::string path_;
  std::unique_ptr<AtomicFile> atomic_file_;  // Null once the file has its final name.
  std::unique_ptr<Hdf5Handle> file_;
};

}  // namespace caffe
