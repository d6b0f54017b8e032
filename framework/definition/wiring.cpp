#include "framework/definition/wiring.hpp"

#include <set>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"

namespace caffe {

Wiring Wire(const NetParameter& net, const std::vector<int>& least_tops,
            const std::vector<bool>& is_input) {
  Wiring wiring;
  std::set<std::string> unread;
  std::vector<const LayerParameter*> makers;
  for (const LayerParameter& layer : net.layer()) {
    std::vector<int>& bottoms = wiring.bottoms.emplace_back();
    std::vector<int>& tops = wiring.tops.emplace_back();
    const auto add_top = [&](const std::string& name) {
      tops.push_back(wiring.blob_names.size());
      wiring.blob_names.push_back(name);
      makers.push_back(&layer);
      return tops.back();
    };
    for (const std::string& name : layer.bottom()) {
      bottoms.push_back(wiring.blob_ids.at(name));
      unread.erase(name);
    }
    for (const std::string& name : layer.top()) {
      const int position = tops.size();
      if (position < layer.bottom_size() && layer.bottom(position) == name) {
        tops.push_back(bottoms[position]);
      } else if (wiring.blob_ids.count(name) == 0) {
        wiring.blob_ids[name] = add_top(name);
      } else {
        Fail(
            "{}: its top \"{}\" is already made by layer \"{}\". Give it another name. A layer can "
            "run in place only on its matching bottom, and only if no earlier layer reads that.",
            Describe(layer), name, makers[wiring.blob_ids[name]]->name());
      }
      unread.insert(name);
    }
    while (static_cast<int>(tops.size()) < least_tops[wiring.layer_count() - 1]) {
      add_top("(automatic)");
    }
    if (is_input[wiring.layer_count() - 1]) {
      wiring.inputs.insert(wiring.inputs.end(), tops.begin(), tops.end());
    }
  }
  for (const std::string& name : unread) {
    wiring.outputs.push_back(wiring.blob_ids[name]);
  }
  return wiring;
}

}  // namespace caffe
