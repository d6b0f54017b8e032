#include "base/limits.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include "base/arena.hpp"
#include "base/text.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Limits, TheContainersMemoryIsTheLeastOfItsGroups) {
  struct Row {
    std::string groups;
    std::map<std::string, std::string> files;
    size_t bytes;
  };
  const std::vector<Row> rows = {
      {"0::/", {{"memory.max", "1000"}}, 1000},
      {"0::/", {{"memory.max", "max"}}, SIZE_MAX},
      {"0::/job/step", {{"job/memory.max", "2000"}, {"job/step/memory.max", "max"}}, 2000},
      {"0::/job/step", {{"job/memory.max", "2000"}, {"job/step/memory.max", "500"}}, 500},
      {"3:cpu:/a\n2:memory:/host/path\n0::/", {{"memory/memory.limit_in_bytes", "3000"}}, 3000},
      {"", {}, SIZE_MAX},
  };
  const std::filesystem::path root = testing::TempDir() + "/root";
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << "\n";
  };
  for (const Row& row : rows) {
    std::filesystem::remove_all(root);
    write("proc/self/cgroup", row.groups);
    for (const auto& [path, text] : row.files) {
      write("sys/fs/cgroup/" + path, text);
    }
    EXPECT_EQ(ContainerMemory(root), row.bytes) << row.groups;
  }
}

TEST(Limits, TensorsCountTogether) {
  const size_t before = MemoryLimit();
  SetMemoryLimit(10 << 20);
  const auto four_mebibytes = [] { return Tensor::Empty({1 << 20}, ElementType::kFloat32); };
  std::vector<Tensor> held = {four_mebibytes(), four_mebibytes()};
  EXPECT_THAT(four_mebibytes, FailsWith("needs 4.0 MiB beside the 8.0 MiB", "may use 10.0 MiB"));
  EXPECT_THAT([] { Arena().Allocate(4 << 20); }, FailsWith("out of memory"));
  held.pop_back();
  EXPECT_NO_THROW(four_mebibytes());
  SetMemoryLimit(before);
}

TEST(ForTerminal, ShowsControlCodesAndKeepsLetters) {
  EXPECT_EQ(ForTerminal("a\x1B[2J\n\u009B\u00E9/\\"), "a\\x1B[2J\\x0A\\x9B\u00E9/\\");
  EXPECT_EQ(ForTerminal("a\r\nb", "\n"), "a\\x0D\nb");
}

}  // namespace
}  // namespace caffe
