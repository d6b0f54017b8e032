#include "tools/flags/plugins.hpp"

#include <filesystem>
#include <string>

#include <dlfcn.h>
#include <gflags/gflags.h>

#include "base/check.hpp"
#include "tools/command_line.hpp"

DEFINE_string(plugin, "", "Shared libraries with layers or solvers of your own, with commas");

namespace caffe {

void LoadPlugins() {
  for (const std::string& name : SplitList(FLAGS_plugin)) {
    // dlopen alone would not look for a bare name in the working directory.
    std::error_code ignored;
    const bool is_file = std::filesystem::exists(name, ignored);
    const std::string path = is_file ? std::filesystem::absolute(name).string() : name;
    // A plugin's own classes come first, as one may have the name of a built-in layer.
    const void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL | RTLD_DEEPBIND);
    DOPPIO_REQUIRE(library != nullptr, "--plugin: {}.", dlerror());
  }
}

}  // namespace caffe
