#include "base/processor.hpp"

#include <cstdlib>

#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(InstructionSetLimit, MustBeKnown) {
  setenv("DOPPIO_ISA", "avx-2", 1);
  EXPECT_THAT([] { CheckInstructionSetLimit(); },
              FailsWith("DOPPIO_ISA is \"avx-2\"", "avx2 or baseline"));
  setenv("DOPPIO_ISA", "avx2", 1);
  EXPECT_NO_THROW(CheckInstructionSetLimit());
  unsetenv("DOPPIO_ISA");
}

}  // namespace
}  // namespace caffe
