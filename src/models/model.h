// An architecture with the options of a recipe's [model] table, fitted to its data.
#pragma once

#include "models/architecture.h"
#include "models/task_type.h"

namespace tutti::models {

struct Signature {
  const TaskType* task = &kEnhance;
  /// Of one example. A waveform's length is only for trying the model out.
  Shape input{1, 1};
  Index outputs = 1;
  /// The data has yet to say how many outputs there are.
  bool provisional = false;
  Index sample_rate = 16000;
};

class Model {
 public:
  /// `weights` stands in for a `model.weights` that the table lacks.
  explicit Model(const recipe::Table& table, Signature signature = {},
                 std::optional<Path> weights = {});

  Value build(Value x) const;
  const Signature& signature() const { return signature_; }
  const ParameterLayout& parameters() const { return parameters_; }
  std::optional<std::string> head() const { return architecture_->head(); }
  double least_chunk_seconds() const { return architecture_->least_chunk_seconds(); }
  Normalization normalization() const { return normalization_; }
  bool is_pretrained() const { return weights_file_.has_value(); }

  /// Those of `model.weights` if the recipe has that key, and otherwise drawn from the seed.
  std::vector<float> initial_weights(std::uint64_t seed) const;

  /// As TOML, with nothing of the machine or of the training in it.
  const std::string& options() const { return options_; }

 private:
  void try_out(const recipe::Table& table);
  Normalization usual_normalization() const;

  Signature signature_;
  std::optional<Path> weights_file_;
  std::vector<std::string> frozen_;
  std::shared_ptr<const Architecture> architecture_;
  Normalization normalization_;
  std::string options_;
  ParameterLayout parameters_;
};

}  // namespace tutti::models
