#include "exchange/import/inputs.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <sstream>

#include "base/check.hpp"

namespace caffe::from_onnx {
namespace {

// One try for all the open sizes but the batch, which is 1.
struct Guess {
  int64_t side;    // Of an image.
  int64_t length;  // Of anything else.
};

// The first length is no usual size of a head, so that patterns cannot take one for the other. Then
// come the sizes that windows, patches, one token, sound and Whisper need. Sizes of 0 are taken for
// open, as some exporters write them so, until the try of zeros.
constexpr Guess kUsualGuesses[] = {{224, 20},    {256, 64},   {384, 1},  {512, 512},
                                   {640, 16000}, {518, 3000}, {32, 128}, {0, 0}};
constexpr int64_t kOtherSides[] = {28,  56,  64,  96,  112, 128, 160,
                                   192, 288, 299, 336, 416, 448, 1024};

// A model may call a size open, and fit only its example's. A length is then among its settings.
std::vector<Guess> GuessesFor(const Model& model) {
  constexpr size_t kMostLengths = 32;
  constexpr int64_t kLongest = 1 << 20;
  std::set<int64_t> lengths;
  for (const auto& [name, constant] : model.constants) {
    if (constant.value.type() == ElementType::kInt64 && constant.is_inline()) {
      for (const int64_t size : constant.value.ToVector<int64_t>()) {
        if (size > 1 && size < kLongest && lengths.size() < kMostLengths) {
          lengths.insert(size);
        }
      }
    }
  }
  std::vector<Guess> guesses(std::begin(kUsualGuesses), std::end(kUsualGuesses));
  for (const int64_t side : kOtherSides) {
    guesses.push_back({side, kUsualGuesses[0].length});
  }
  for (const int64_t length : lengths) {
    guesses.push_back({kUsualGuesses[0].side, length});
  }
  return guesses;
}

// "batch x 3 x ? x ?".
std::string DescribeSizes(const ModelInput& input) {
  std::vector<std::string> sizes;
  for (int axis = 0; axis < input.declared->rank(); ++axis) {
    const std::string open = input.size_names[axis].empty() ? "?" : input.size_names[axis];
    const int64_t size = (*input.declared)[axis];
    sizes.push_back(size == kOpenSize ? open : std::to_string(size));
  }
  return sizes.empty() ? "()" : fmt::format("{}", fmt::join(sizes, " x "));
}

// What the weights of a node that reads the input say of one of its sizes.
std::optional<int64_t> SizeFromWeights(const Model& model, const ModelInput& input, int axis) {
  for (const Node& node : model.graph.node()) {
    const Constant* const weights = model.FindConstant(InputOf(node, 1));
    if (InputOf(node, 0) != input.name || weights == nullptr || weights->value.rank() < 2) {
      continue;
    }
    if (OpOf(node) == "Conv" && axis == 1) {
      return Shape{weights->value.size(1), AttributesOf(node).Int("group", 1)}.count();
    }
    if (OpOf(node) == "MatMul" && axis == input.declared->rank() - 1) {
      return weights->value.size(-2);
    }
  }
  return std::nullopt;
}

// Gives equal names equal sizes.
class SizeGuesser {
 public:
  SizeGuesser(const Model& model, Guess guess) : model_(model), guess_(guess) {}

  void Learn(const ModelInput& input) {
    for (size_t axis = 0; axis < input.size_names.size(); ++axis) {
      named_.emplace(input.size_names[axis], input.shape[static_cast<int>(axis)]);
    }
  }

  Shape ShapeOf(const ModelInput& input) {
    Shape shape = *input.declared;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] <= 0) {
        shape[axis] = guess_.side == 0 ? std::abs(shape[axis]) : SizeOf(input, axis);
      }
    }
    return shape;
  }

 private:
  // A name may be a sum, such as "past_length + 1".
  int64_t SizeOf(const ModelInput& input, int axis) {
    const int64_t usual = SizeFromWeights(model_, input, axis).value_or(Usual(input, axis));
    DOPPIO_REQUIRE(usual <= INT_MAX, "its weights call for a size of {} in the input \"{}\".",
                   usual, input.name);
    std::istringstream terms(input.size_names[axis]);
    int64_t size = input.size_names[axis].empty() ? usual : 0;
    for (std::string term; terms >> term;) {
      if (int16_t number = 0; std::istringstream(term) >> number) {
        size += number;
      } else if (term != "+") {
        size += named_.emplace(term, term.rfind("past", 0) == 0 ? 0 : usual).first->second;
      }
    }
    return size;
  }

  int64_t Usual(const ModelInput& input, int axis) const {
    const bool is_image = input.declared->rank() == 4;
    if (axis == 0) {
      return 1;
    }
    return !is_image ? guess_.length : (axis == 1 && (*input.declared)[3] != 3 ? 3 : guess_.side);
  }

  const Model& model_;
  Guess guess_;
  std::map<std::string, int64_t> named_;
};

// Sets the shapes that are given, and returns the other inputs.
std::vector<ModelInput*> TakeGivenShapes(std::map<std::string, Shape> given, Model* model) {
  Names names;
  std::vector<ModelInput*> others;
  for (ModelInput& input : model->inputs) {
    names.push_back(input.name);
    const auto entry = given.extract(given.count(input.name) > 0 ? input.name : "");
    At(fmt::format("the input \"{}\"", input.name), [&] {
      DOPPIO_REQUIRE(!entry.empty() || input.declared,
                     "the model gives it no shape. Give one, as in --input_shape={}=1x3x224x224.",
                     input.name);
      DOPPIO_REQUIRE(
          entry.empty() || !input.declared || entry.mapped().rank() == input.declared->rank(),
          "it is {}, so --input_shape cannot make it {}.", DescribeSizes(input), entry.mapped());
    });
    if (entry.empty()) {
      others.push_back(&input);
    } else {
      input.shape = entry.mapped();
    }
  }
  DOPPIO_REQUIRE(given.empty(), "the model has no input \"{}\". Its inputs are \"{}\".",
                 given.begin()->first, fmt::join(names, "\", \""));
  return others;
}

std::string AdviceOnSizes(const Model& model, const std::vector<ModelInput*>& guessed) {
  for (const ModelInput* input : guessed) {
    if (std::count(input->declared->begin() + std::min(input->declared->rank(), 1),
                   input->declared->end(), kOpenSize) > 0) {
      return fmt::format(
          "The input \"{}\" is {}, and was tried as {} and other sizes. If that is the cause, "
          "import the model with the sizes that it was exported at, by --input_shape.",
          input->name, DescribeSizes(*input), input->shape);
    }
  }
  for (const ModelInput& input : model.inputs) {
    for (int axis = 0; input.declared && axis < input.declared->rank(); ++axis) {
      if ((*input.declared)[axis] > 0 && (*input.declared)[axis] != input.shape[axis]) {
        return fmt::format(
            "The model was exported with a size of {} for axis {} of \"{}\", not {}. If that is "
            "the cause, export it with that axis dynamic.",
            (*input.declared)[axis], axis, input.name, input.shape[axis]);
      }
    }
  }
  return "";
}

}  // namespace

Outlines ChooseInputShapes(const std::map<std::string, Shape>& given, Model* model) {
  const std::vector<ModelInput*> guessed = TakeGivenShapes(given, model);
  std::optional<Error> first_error;
  std::vector<std::vector<Shape>> tried;
  for (const Guess guess : GuessesFor(*model)) {
    SizeGuesser sizes(*model, guess);
    for (ModelInput& input : model->inputs) {
      if (std::count(guessed.begin(), guessed.end(), &input) == 0) {
        sizes.Learn(input);
      }
    }
    std::vector<Shape> shapes;
    for (ModelInput* input : guessed) {
      shapes.push_back(input->shape = sizes.ShapeOf(*input));
    }
    if (std::count(tried.begin(), tried.end(), shapes) > 0) {
      continue;
    }
    tried.push_back(shapes);
    try {
      return OutlinesOf(*model);
    } catch (const Error& error) {
      const std::string advice = AdviceOnSizes(*model, guessed);
      first_error = first_error.value_or(advice.empty() ? error : error.WithAdvice(advice));
    }
  }
  throw Error(*first_error);
}

}  // namespace caffe::from_onnx
