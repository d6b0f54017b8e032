// Continues a text: draws a character from the net's prediction, appends it, and so on.
#include <algorithm>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <glog/logging.h>

#include "base/error.hpp"
#include "examples/draw_character.hpp"
#include "framework/net.hpp"

namespace {

constexpr int kLength = 600;

// The score of each byte that might follow the text, of which the net sees only the end. A text
// that is shorter than the window is padded, which the causal attention hides from it.
std::vector<float> ScoresAfter(const std::string& text, caffe::Net<float>* net) {
  caffe::Blob<float>& input = net->blob("characters");
  const size_t seen = std::min<size_t>(text.size(), input.count());
  std::vector<unsigned char> window(text.end() - seen, text.end());
  window.resize(input.count());
  std::copy(window.begin(), window.end(), input.mutable_cpu_data());
  net->Forward();
  return net->blob("scores").data_tensor().Slice(1, seen - 1, 1).ToVector<float>();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw caffe::Error("usage: write_text MODEL WEIGHTS BEGINNING");
  }
  FLAGS_minloglevel = google::GLOG_WARNING;
  caffe::Net<float> net(argv[1], caffe::TEST);
  net.CopyTrainedLayersFrom(argv[2]);

  std::string text = std::string("\n") + argv[3];
  std::mt19937 random(std::random_device{}());
  for (int i = 0; i < kLength; ++i) {
    text += DrawCharacter(ScoresAfter(text, &net), &random);
  }
  std::cout << text.substr(1) << '\n';
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
