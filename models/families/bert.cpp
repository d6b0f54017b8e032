// BERT: the bare encoder, or with a classifier of sequences or of tokens.
#include "models/families/families.hpp"
#include "models/families/modules.hpp"
#include "models/families/operators.hpp"
#include "models/families/sentence_modules.hpp"

namespace caffe::families {
namespace {

using builder::From;
using builder::Graph;

Graph BertEmbeddings(Checkpoint& arrays) {
  // Older checkpoints keep these, which only count from 0, or are all 0.
  arrays.Leave("embeddings.position_ids");
  arrays.Leave("embeddings.token_type_ids");
  const Tensor table = arrays.Take("embeddings.position_embeddings.weight", 2);
  const Shape declared = {1, std::min<int64_t>(table.size(0), 128)};
  Graph graph;
  for (const char* input : {"input_ids", "attention_mask", "token_type_ids"}) {
    graph << builder::Input(input, declared, ElementType::kInt64);
  }
  const Graph words = From("input_ids") << Embedding(arrays, "embeddings.word_embeddings");
  const Graph types = From("token_type_ids")
                      << Embedding(arrays, "embeddings.token_type_embeddings");
  const Graph positions = From("input_ids")
                          << Operator("Shape", {Attribute("start", 1)}).Named("length")
                          << OperatorOn(table, "Slice", {IntegersAt(1, {0}), IntegersAt(3, {0})})
                                 .Named("embeddings.position_embeddings");
  return graph << builder::Sum(words, types).Named("embeddings.tokens")
               << Operator("Add").Of({builder::Identity(), positions}).Named("embeddings");
}

Graph BertEncoder(const Config& config, Checkpoint& arrays) {
  const float epsilon = config.Get("layer_norm_eps", 1e-12F);
  const Graph dropout = DropoutOf(config.Get("hidden_dropout_prob", 0.1F));
  Graph graph = BertEmbeddings(arrays);
  graph << LayerNorm(arrays, "embeddings.LayerNorm", epsilon) << dropout;
  for (int i = 0; i < config.Size("num_hidden_layers", 12); ++i) {
    const std::string block = fmt::format("encoder.layer.{}", i);
    const std::string attention = block + ".attention";
    const Graph attending =
        SelfAttention(arrays, attention, {".self.query", ".self.key", ".self.value"},
                      ".output.dense", config.Size("num_attention_heads", 12),
                      config.Get("attention_probs_dropout_prob", 0.1F))
            .Options("attention_param { mask: PADDING }")
            .With("attention_mask")
            .Named(attention)
        << dropout;
    const Graph mlp = Linear(arrays, block + ".intermediate.dense")
                      << ActivationOf(config) << Linear(arrays, block + ".output.dense") << dropout;
    graph << builder::Sum(builder::Identity(), attending).Named(attention + ".output")
          << LayerNorm(arrays, attention + ".output.LayerNorm", epsilon)
          << builder::Sum(builder::Identity(), mlp).Named(block + ".output")
          << LayerNorm(arrays, block + ".output.LayerNorm", epsilon);
  }
  return graph;
}

}  // namespace

Graph Bert(const Config& config, Checkpoint& arrays, const std::string& folder) {
  config.RequireOnly("position_embedding_type", "absolute");
  config.RequireOnly("is_decoder", false);
  config.RequireOnly("add_cross_attention", false);
  arrays.Leave("cls");  // The heads of its pretraining.
  Graph graph = BertEncoder(config, arrays);
  const auto architectures = config.Get("architectures", std::vector<std::string>());
  const auto is = [&](const char* name) { return architectures == std::vector<std::string>{name}; };
  const Graph dropout =
      DropoutOf(config.Get("classifier_dropout", config.Get("hidden_dropout_prob", 0.1F)));
  if (is("BertForSequenceClassification")) {
    graph << Pooler(arrays) << dropout << Into(kLogits, Linear(arrays, "classifier"));
  } else if (is("BertForTokenClassification")) {
    graph << dropout << Into(kLogits, Linear(arrays, "classifier"));
  } else if (HasSentenceModules(folder)) {
    graph << Output("last_hidden_state") << SentenceEmbedding(folder);
  } else {
    graph << Output("last_hidden_state") << (arrays.Has("pooler") ? Pooler(arrays) : Graph());
  }
  arrays.Leave("pooler");
  return graph;
}

}  // namespace caffe::families
