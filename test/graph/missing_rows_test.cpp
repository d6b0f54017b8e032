// Compares the headers under graph/ops with the sources of the rows. It goes by names, so one row
// counts for all the overloads of a function.
#include <filesystem>
#include <fstream>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace caffe::graph {
namespace {

// Without comments.
std::vector<std::string> CodeLines(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line.substr(0, line.find("//")));
  }
  return lines;
}

// Those outside any class, whose declarations are not indented.
std::set<std::string> DeclaredFunctions(const std::filesystem::path& header) {
  const std::regex declaration(R"(^(?:\w[^(=]*[ *&])?(operator[^(]+|\w+)\()");
  std::set<std::string> names;
  for (const std::string& line : CodeLines(header)) {
    if (std::smatch match; std::regex_search(line, match, declaration)) {
      names.insert(match[1]);
    }
  }
  return names;
}

// Functions that are no members, and binary operators.
std::set<std::string> CalledFunctions(const std::filesystem::path& source) {
  const std::regex call(R"(([.:]?\w+)\(| ([^\w\s]+)(?= ))");
  std::set<std::string> names;
  for (const std::string& line : CodeLines(source)) {
    for (std::sregex_iterator match(line.begin(), line.end(), call), end; match != end; ++match) {
      names.insert((*match)[1].matched ? match->str(1) : "operator" + match->str(2));
    }
  }
  return names;
}

std::string RowsFileOf(const std::filesystem::path& header) {
  const std::string folder = header.parent_path().filename();
  return "test/graph/" + (folder == "ops" ? "operation" : folder) + "_rows.cpp";
}

TEST(Rows, CallEveryFunctionThatAddsAnOperation) {
  const std::set<std::string> add_no_operation = {"FiltersAt", "KeyOf",         "MaxPoolWindows",
                                                  "NameOf",    "RandomKeyType", "StandardizationOf",
                                                  "StepIf",    "StreamOf"};
  std::set<std::string> declared;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("graph/ops")) {
    const std::filesystem::path& header = entry.path();
    if (header.extension() != ".hpp") {
      continue;
    }
    const std::set<std::string> called = CalledFunctions(RowsFileOf(header));
    for (const std::string& name : DeclaredFunctions(header)) {
      declared.insert(name);
      EXPECT_TRUE(called.count(name) > 0 || add_no_operation.count(name) > 0)
          << header.string() << " declares " << name << ". Add a row for it to "
          << RowsFileOf(header) << ".";
    }
  }
  // The test must not pass by finding nothing.
  for (const char* const name : {"operator*", "Conv", "MaxPool", "StepIf"}) {
    EXPECT_EQ(declared.count(name), 1) << name;
  }
}

}  // namespace
}  // namespace caffe::graph
