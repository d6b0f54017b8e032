// All that a new program needs: tensors, nets, solvers, their files, and the graph builder.
// See docs/cpp.md.
#pragma once

#include "base/dlpack.hpp"
#include "base/error.hpp"
#include "base/fork.hpp"
#include "base/image_format.hpp"
#include "base/tensor.hpp"
#include "base/threads.hpp"
#include "builder/graph.hpp"
#include "builder/nodes.hpp"
#include "builder/weight_source.hpp"
#include "framework/net.hpp"
#include "framework/outline.hpp"
#include "framework/registry.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/writer.hpp"
#include "solvers/registry.hpp"
#include "solvers/sgd_solvers.hpp"
