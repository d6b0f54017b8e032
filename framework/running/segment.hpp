#pragma once

#include <functional>

#include "framework/graph_layer.hpp"
#include "framework/running/roles.hpp"

namespace caffe {

// Consecutive layers that lower to one graph, with their blobs, for one pass. A slot is one bottom,
// top or weight of one layer. They are numbered in that order, layer after layer.
template <typename Dtype>
struct Segment {
  struct Member {
    Layer<Dtype>* layer;
    Lowerable* lowerable;
    int first_bottom;
    int first_top;
    int first_weight;
    int end_slot;
  };

  // The last three arguments are functions that give the roles of each bottom, top and weight.
  template <typename OfBottom, typename OfTop, typename OfWeight>
  void Append(Layer<Dtype>* layer, Lowerable* lowerable, const Blobs<Dtype>& bottom,
              const Blobs<Dtype>& top, OfBottom of_bottom, OfTop of_top, OfWeight of_weight) {
    const auto append = [&](const auto& each, auto roles_of) {
      for (size_t i = 0; i < each.size(); ++i) {
        blobs.push_back(&*each[i]);
        roles.push_back(roles_of(static_cast<int>(i)));
      }
      return static_cast<int>(blobs.size());
    };
    members.push_back({layer, lowerable, static_cast<int>(blobs.size()), append(bottom, of_bottom),
                       append(top, of_top), append(layer->blobs(), of_weight)});
  }

  vector<Member> members;
  Blobs<Dtype> blobs;  // By slot, as are the roles.
  vector<Roles> roles;
  int current_layer = -1;  // The member that an error belongs to, or -1.
};

// Progress callbacks of a pass. Layers are indexed within the segment. Any callback may be empty.
struct Progress {
  // In a forward pass: the tops have their shapes, and nothing has been computed.
  std::function<void()> shaped;
  // After each kernel, with the first layer that the kernel computes.
  std::function<void(int)> ran;
  // In a backward pass: this layer and all later ones are complete.
  std::function<void(int)> finished;
};

}  // namespace caffe
