// Continues a text: draws a character from the net's prediction, feeds it back, and so on.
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

// Returns the score of each byte that might follow. The LSTM remembers the earlier calls.
std::vector<float> Feed(caffe::Net<float>* net, unsigned char character) {
  *net->blob("character").mutable_cpu_data() = character;
  *net->blob("continues").mutable_cpu_data() = 1;
  net->Forward();
  return net->blob("scores").data_tensor().ToVector<float>();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw caffe::Error("usage: write_text MODEL WEIGHTS BEGINNING");
  }
  FLAGS_minloglevel = google::GLOG_WARNING;
  caffe::Net<float> net(argv[1], caffe::TEST);
  net.CopyTrainedLayersFrom(argv[2]);

  std::string text = argv[3];
  std::vector<float> scores = Feed(&net, '\n');
  for (const char character : text) {
    scores = Feed(&net, character);
  }
  std::mt19937 random(std::random_device{}());
  for (int i = 0; i < kLength; ++i) {
    text += DrawCharacter(scores, &random);
    scores = Feed(&net, text.back());
  }
  std::cout << text << '\n';
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
