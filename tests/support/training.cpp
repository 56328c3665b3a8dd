#include "support/training.h"

#include <bit>

#include "tasks/experiment.h"

namespace tutti::test {
namespace {

class TamperedTask final : public Task {
 public:
  TamperedTask(const Task& task, Tamper tamper) : task_(task), tamper_(std::move(tamper)) {}

  std::vector<float> initial_weights() const override { return task_.initial_weights(); }
  Value build(Graph& graph, Index examples, double scale) const override {
    return task_.build(graph, examples, scale);
  }
  Metrics describe(std::span<const double> terms, int phases) const override {
    return task_.describe(terms, phases);
  }
  Metrics describe_counts(std::span<const Index> counts) const override {
    return task_.describe_counts(counts);
  }
  Index epoch_size() const override { return task_.epoch_size(); }
  std::string origin(Index epoch, Index example) const override {
    return task_.origin(epoch, example);
  }
  const Validation* validation() const override { return task_.validation(); }
  std::string size_keys() const override { return task_.size_keys(); }

  ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override {
    auto inputs = std::make_shared<std::vector<Samples>>(*task_.load(step, epoch, examples));
    if (tamper_) tamper_(epoch, examples, inputs->front());
    return inputs;
  }

 private:
  const Task& task_;
  Tamper tamper_;
};

std::string text_of(const Record& record) {
  std::string text;
  for (const LogRow& row : record.rows) {
    for (const auto& [name, value] : row.metrics) {
      text += fmt::format("{} {} {:a}\n", row.step, name, value.value_or(-1));
    }
  }
  for (const std::string& refusal : record.refusals) text += refusal + "\n";
  return text;
}

void sit(const Path& recipe, const std::vector<std::string>& set, std::vector<Placement> placements,
         const Tamper& tamper, const RunControls& controls, Record& record) {
  const auto experiment = read_experiment(load_recipe(recipe, {set}));
  FileIndex files;
  refuse_problems(experiment->survey(files, Scrutiny::Usual).problems);
  const auto task = experiment->make_task();
  const TamperedTask tampered(*task, tamper);
  Job job(experiment->options().timeout_seconds);
  Trainer(tampered, experiment->options(), std::move(placements)).train(job, record, controls);
}

}  // namespace

void Record::step_refused(Index step, const std::string& reason) {
  refusals.push_back(fmt::format("step {}: {}", step, reason));
}

void Record::save(Snapshot snapshot, Index step, std::span<const float> weights) {
  (snapshot == Snapshot::Best ? best : last).assign(weights.begin(), weights.end());
  if (snapshot == Snapshot::Best) best_step = step;
}

std::vector<double> Record::series(const std::string& name) const {
  std::vector<double> values;
  for (const LogRow& row : rows) {
    if (const auto value = value_of(row.metrics, name)) values.push_back(*value);
  }
  return values;
}

testing::AssertionResult same_bits(const Record& a, const Record& b) {
  if (a.last.empty() || a.rows.empty())
    return testing::AssertionFailure() << "nothing was recorded";
  if (text_of(a) != text_of(b)) {
    return testing::AssertionFailure() << "the logs differ:\n"
                                       << text_of(a) << "and\n"
                                       << text_of(b);
  }
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  if (!std::ranges::equal(a.last, b.last, {}, bits, bits) ||
      !std::ranges::equal(a.best, b.best, {}, bits, bits)) {
    return testing::AssertionFailure() << "the weights differ";
  }
  return testing::AssertionSuccess();
}

Record train(const Path& recipe, const std::vector<std::string>& set,
             std::vector<Placement> placements, const Tamper& tamper) {
  Record record;
  sit(recipe, set, std::move(placements), tamper, {}, record);
  return record;
}

Record train_with_a_pause(const Path& recipe, const std::vector<std::string>& set,
                          std::vector<Placement> before, std::vector<Placement> after) {
  Record record;
  sit(recipe, set, std::move(before), {}, {.stop_after = 1}, record);
  const Checkpoint checkpoint = record.saved;
  sit(recipe, set, std::move(after), {}, {.resume = &checkpoint}, record);
  return record;
}

Path write_ragged_recipe(const ScratchFolder& folder) {
  folder.write_pairs("train", {160, 400, 90, 300, 161});
  folder.write_pairs("valid", {333, 20});
  return folder.write("ragged.toml", R"(
task = "enhance"
seed = 3
[data]
sample_rate = 8000
segment_seconds = 0.02
train = { clean = "train/clean", noisy = "train/noisy" }
valid = { clean = "valid/clean", noisy = "valid/noisy" }
[model]
type = "demucs"
hidden = 3
depth = 2
resample = 2
[loss.l1]
[loss.stft]
fft_sizes = [64, 30]
hop_sizes = [32, 25]
win_lengths = [48, 30]
[optimizer]
lr = 3e-3
clip_norm = 0.5
[train]
batch_size = 7
shards = 5
epochs = 2
log_every = 1
)");
}

Path write_adversarial_recipe(const ScratchFolder& folder) {
  write_ragged_recipe(folder);
  return folder.write("adversarial.toml", R"(
extends = "ragged.toml"
[loss.adversarial]
after = 2
periods = [2, 7]
period_channels = [2, 3]
fft_sizes = [32]
spectrogram_channels = 2
)");
}

}  // namespace tutti::test
