#include "docs/generator/reference.hpp"

#include <string>

#include "docs/generator/layer_types.hpp"
#include "docs/generator/schema.hpp"
#include "framework/option_blocks.hpp"
#include "io/file.hpp"
#include "test/matchers.hpp"

namespace caffe::docs {
namespace {

TEST(ReferencePage, IsCurrent) {
  EXPECT_TRUE(ReadFile("docs/reference.md") == ReferencePage())
      << "docs/reference.md is stale. Run ./dev docs.";
}

TEST(ReferencePage, DescribesEachLayer) {
  for (const LayerType& type : LayerTypes()) {
    EXPECT_NE(type.family, "") << type.name << "Layer needs a header in a folder of layers/.";
    EXPECT_NE(type.description, "") << type.name << "Layer needs a comment above its class.";
  }
}

TEST(ReferencePage, ExplainsEachOption) {
  for (const char* name : {"NetParameter", "LayerParameter", "SolverParameter"}) {
    for (const FieldDescriptor* field : Fields(Message(name))) {
      EXPECT_NE(Comment(*field), "") << field->full_name() << " needs a comment.";
    }
  }
  for (const FieldDescriptor* field : Fields(Message("LayerParameter"))) {
    if (field->message_type() != nullptr) {
      for (const FieldDescriptor* option : Fields(*field->message_type())) {
        EXPECT_NE(Comment(*option), "") << option->full_name() << " needs a comment.";
      }
    }
  }
}

TEST(ReferencePage, KnowsWhoseEachOptionsAre) {
  const Descriptor& layer = Message("LayerParameter");
  EXPECT_THAT(OwnersOf(*layer.FindFieldByName("convolution_param")),
              testing::ElementsAre("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution",
                                   "Deconvolution", "Im2col"));
  for (const FieldDescriptor* field : Fields(layer)) {
    const std::string& name = field->name();
    const bool shared = name == "transform_param" || name == "loss_param";
    if (name.find("_param") != std::string::npos && !shared) {
      EXPECT_FALSE(OwnersOf(*field).empty())
          << name << " needs the comment \"Options of TYPE layers.\"";
    }
    for (const std::string& owner : OwnersOf(*field)) {
      EXPECT_TRUE(ReadsBlock(owner, name))
          << name << " is not named after " << owner << ": name it in DOPPIO_READS_BLOCKS.";
    }
  }
}

}  // namespace
}  // namespace caffe::docs
