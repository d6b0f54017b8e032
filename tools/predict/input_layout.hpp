// An InnerProduct takes any blob that has the right number of elements, and so would misread an
// input whose axes are in another order than the net was made for.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Whether an InnerProduct would misread the inputs if they had the `given` shapes instead of the
// `declared` ones. Both are by blob. The inputs are left with the given shapes.
bool MisreadsInputs(const map<string, Shape>& declared, const map<string, Shape>& given,
                    Net<float>* net);

}  // namespace caffe
