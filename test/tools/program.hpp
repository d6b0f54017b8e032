// Running the real program, as a user does.
#pragma once

#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace caffe {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Each test works in an empty folder of its own, where `reference` is test/reference.
class ProgramTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Runs a line of bash, with `doppio` on the path.
  Outcome Shell(const std::string& line) const;
  // The same for a line that has to succeed. Returns its standard output.
  std::string Output(const std::string& line) const;

 private:
  std::string root_;
};

template <typename... Parts>
auto HasAll(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace caffe
