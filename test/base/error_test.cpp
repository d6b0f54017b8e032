#include "base/check.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Error, KeepsItsFieldsAsCallersAddToIt) {
  const Error error = Error("the label is 9.")
                          .OfElement(3)
                          .InLayer("loss", "net:4: layer \"loss\"")
                          .CausedByRecord("list:4")
                          .At("iteration 2");
  EXPECT_STREQ(error.what(),
               "iteration 2: net:4: layer \"loss\": the label is 9. It comes from list:4.");
  EXPECT_EQ(error.cause(), "the label is 9.");
  EXPECT_EQ(error.place(), "iteration 2: net:4: layer \"loss\"");
  EXPECT_EQ(error.layer(), "loss");
  EXPECT_EQ(error.record(), "list:4");
  EXPECT_EQ(error.element(), 3);
}

TEST(Error, NamesTheRecordThatWasBeingRead) {
  EXPECT_THAT(
      [] { At("data", [] { InRecord("list:2", [] { Fail("it is cut short."); }); }); },
      testing::Throws<Error>(testing::AllOf(testing::Property(&Error::record, "list:2"),
                                            testing::Property(&Error::place, "data: list:2"))));
}

}  // namespace
}  // namespace caffe
