// The C library is linked without HDF5 and NumPy's formats. These refuse weights in them.
#include "base/check.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/hdf5.hpp"

namespace caffe {
namespace {

[[noreturn]] void RefuseFormat(const std::string& path, const char* format) {
  Fail("{}: libdoppio leaves out the {} format. Use a .caffemodel or a .safetensors file.", path,
       format);
}

[[noreturn]] void RefuseHdf5(const std::string& path) { RefuseFormat(path, "HDF5"); }

}  // namespace

Tensor ReadNpy(const std::string& path) { RefuseFormat(path, ".npy"); }

std::map<std::string, Tensor> ReadNpz(const std::string& path) { RefuseFormat(path, ".npz"); }

void WriteNpz(const std::string& path, const std::map<std::string, Tensor>& /*arrays*/,
              IfExists /*if_exists*/) {
  RefuseFormat(path, ".npz");
}

// The constructors throw, so the other members are only here to be linked.

class Hdf5Handle {};

Hdf5Reader::Hdf5Reader(const std::string& path) { RefuseHdf5(path); }
bool Hdf5Reader::HasDataset(const std::string& name) const { RefuseHdf5(path_); }
bool Hdf5Reader::HasGroup(const std::string& name) const { RefuseHdf5(path_); }
std::vector<std::string> Hdf5Reader::List(const std::string& group) const { RefuseHdf5(path_); }
Hdf5Dataset Hdf5Reader::Dataset(const std::string& name) const { RefuseHdf5(path_); }
std::string Hdf5Reader::ReadString(const std::string& name) const { RefuseHdf5(path_); }
Tensor Hdf5Dataset::Read(ElementType type) const { RefuseHdf5(place_); }

Hdf5Writer::Hdf5Writer(const std::string& path, IfExists if_exists) { RefuseHdf5(path); }
Hdf5Writer::~Hdf5Writer() = default;
void Hdf5Writer::MakeGroup(const std::string& name) { RefuseHdf5(path_); }
void Hdf5Writer::Write(const std::string& name, const Tensor& tensor) { RefuseHdf5(path_); }
void Hdf5Writer::WriteString(const std::string& name, const std::string& text) {
  RefuseHdf5(path_);
}
void Hdf5Writer::Commit() { RefuseHdf5(path_); }

}  // namespace caffe
