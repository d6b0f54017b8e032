// The test of an operation is one row of a table:
//
//   const Row kMyRows[] = {
//       {"Div", {{2, 3}, Positive({3})}, OF(x[0] / x[1])},
//   };
//   TEST_ROWS(My);
//
// rows.cpp checks its types, its gradients, and its fused and tuned form.
#pragma once

#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "graph/graph.hpp"

namespace caffe::graph {

// A shape alone stands for real numbers from -1 to 1, whose gradient is checked.
struct RowInput {
  RowInput(std::initializer_list<int64_t> sizes) : shape(sizes) {}

  Shape shape;
  double low = -1;
  double high = 1;
  bool whole = false;
  bool has_gradient = true;
  Tensor elements;  // If they are not random.
};

RowInput Between(RowInput input, double low, double high);
inline RowInput Positive(const RowInput& input) { return Between(input, 0.5, 2); }
// Its gradient is not asked for.
RowInput Fixed(RowInput input);
// Whole numbers from 0 to `count` - 1, in the type of the other inputs, as labels are.
RowInput Below(const RowInput& input, int count);
// These elements, in their own type.
RowInput Exactly(const Tensor& elements);

struct Row {
  std::string name;
  std::vector<RowInput> inputs;
  std::function<Values(const Values& x)> function;
  // An axis whose size depends on the data, so that the types have only a stand-in for it.
  int variable_axis = -1;
};
inline std::ostream& operator<<(std::ostream& out, const Row& row) { return out << row.name; }

class Operations : public testing::TestWithParam<Row> {};

}  // namespace caffe::graph

// The function from the inputs `x` to these values.
#define OF(...) [](const Values& x) { return Values{__VA_ARGS__}; }

// Runs the table k`topic`Rows.
#define TEST_ROWS(topic)                                                         \
  INSTANTIATE_TEST_SUITE_P(topic, Operations, testing::ValuesIn(k##topic##Rows), \
                           [](const auto& info) { return info.param.name; })
