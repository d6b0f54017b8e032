// What sentence-transformers adds to an encoder, as the modules.json of its folder lists it.
#pragma once

#include <string>

#include "builder/graph.hpp"

namespace caffe::families {

bool HasSentenceModules(const std::string& folder);

// From the tokens, and the blob "attention_mask", to the blob "sentence_embedding".
builder::Graph SentenceEmbedding(const std::string& folder);

}  // namespace caffe::families
