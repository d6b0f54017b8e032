// Datasets whose values are in other files. The library gives zeros for what it cannot find there.
#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <vector>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/arrays/hdf5_library.hpp"
#include "io/input_guard.hpp"

namespace caffe {
namespace {

using Hdf5Name = std::array<char, PATH_MAX>;
using Hdf5Sizes = std::array<hsize_t, H5S_MAX_RANK>;

// In the library's order.
std::string FindSourceFile(std::filesystem::path name, const std::filesystem::path& holder) {
  std::vector<std::filesystem::path> places;
  if (name.is_absolute()) {
    places.push_back(name);
    name = name.filename();
  }
  const char* const prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes == nullptr ? "" : prefixes);
  for (std::string prefix; std::getline(list, prefix, ':');) {
    const std::string origin = "${ORIGIN}";
    if (prefix.rfind(origin, 0) == 0) {
      prefix.replace(0, origin.size(), holder.parent_path() / ".");
    }
    places.push_back(prefix / name);
  }
  std::error_code ignored;
  places.insert(places.end(), {holder.parent_path() / name, name,
                               std::filesystem::canonical(holder, ignored).parent_path() / name});
  const auto found = std::find_if(places.begin(), places.end(), [&](const auto& place) {
    return std::filesystem::exists(place, ignored);
  });
  DOPPIO_REQUIRE(found != places.end(), "it takes values from {}, which is missing.",
                 places[0].string());
  return *found;
}

// Whether `source` has all that the virtual dataset's mapping of this index takes from it.
bool Covers(const Hdf5Handle& source, const Hdf5Handle& creation, size_t mapping) {
  const Hdf5Handle present(H5Dget_space(source.id()));
  const Hdf5Handle taken(H5Pget_virtual_srcspace(creation.id(), mapping));
  if (H5Sget_select_type(taken.id()) == H5S_SEL_ALL) {
    const Hdf5Handle filled(H5Pget_virtual_vspace(creation.id(), mapping));
    return H5Sget_select_npoints(filled.id()) <= H5Sget_simple_extent_npoints(present.id());
  }
  Hdf5Sizes sizes = {};
  Hdf5Sizes first = {};
  Hdf5Sizes last = {};
  const int rank = H5Sget_simple_extent_dims(present.id(), sizes.data(), nullptr);
  return H5Sget_select_bounds(taken.id(), first.data(), last.data()) < 0 ||
         std::equal(last.begin(), last.begin() + std::max(rank, 0), sizes.begin(),
                    [](hsize_t end, hsize_t size) { return end == H5S_UNLIMITED || end < size; });
}

void RequireVirtualSource(const Hdf5Handle& dataset, const Hdf5Handle& creation, size_t mapping,
                          int depth) {
  Hdf5Name holder = {};
  Hdf5Name file = {};
  Hdf5Name name = {};
  H5Fget_name(dataset.id(), holder.data(), holder.size() - 1);
  H5Pget_virtual_filename(creation.id(), mapping, file.data(), file.size() - 1);
  H5Pget_virtual_dsetname(creation.id(), mapping, name.data(), name.size() - 1);
  // A percent sign makes a pattern, for as many sources as there are.
  if (std::strchr(file.data(), '%') != nullptr || std::strchr(name.data(), '%') != nullptr) {
    return;
  }
  const bool is_here = file.data() == std::string(".");
  const std::string path = is_here ? holder.data() : FindSourceFile(file.data(), holder.data());
  InputGuard::NoteRead(path);
  At(fmt::format("its source \"{}\" in {}", name.data(), path), [&] {
    const Hdf5Handle opened(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    DOPPIO_REQUIRE(opened.valid(), "cannot open the file: {}.", Hdf5Failure());
    const Hdf5Handle source(H5Dopen2(opened.id(), name.data(), H5P_DEFAULT));
    DOPPIO_REQUIRE(source.valid(), "cannot open the dataset: {}.", Hdf5Failure());
    DOPPIO_REQUIRE(Covers(source, creation, mapping),
                   "it is smaller than it was when it was mapped.");
    RequireHdf5Sources(source, depth + 1);
  });
}

void RequireRawFiles(const Hdf5Handle& dataset, const Hdf5Handle& creation) {
  hsize_t left = H5Dget_storage_size(dataset.id());
  for (int i = 0; i < H5Pget_external_count(creation.id()); ++i) {
    Hdf5Name path = {};
    off_t offset = 0;
    hsize_t size = 0;
    H5Pget_external(creation.id(), i, path.size() - 1, path.data(), &offset, &size);
    size = std::min(size, left);
    left -= size;
    InputGuard::NoteRead(path.data());
    std::error_code missing;  // Which the library does report.
    const uintmax_t present = std::filesystem::file_size(path.data(), missing);
    DOPPIO_REQUIRE(missing || present >= offset + size,
                   "it takes values from {}, which is cut short.", path.data());
  }
}

}  // namespace

void RequireHdf5Sources(const Hdf5Handle& dataset, int depth) {
  DOPPIO_REQUIRE(depth < kDeepestNesting, "its sources are nested over {} deep.", kDeepestNesting);
  const Hdf5Handle creation(H5Dget_create_plist(dataset.id()));
  size_t mappings = 0;
  if (H5Pget_layout(creation.id()) == H5D_VIRTUAL) {
    H5Pget_virtual_count(creation.id(), &mappings);
  }
  for (size_t mapping = 0; mapping < mappings; ++mapping) {
    RequireVirtualSource(dataset, creation, mapping, depth);
  }
  RequireRawFiles(dataset, creation);
}

}  // namespace caffe
