#include <bit>
#include <csignal>
#include <map>
#include <set>

#include "report/html/markup.h"
#include "run/run_files.h"
#include "support/images.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

// An independent reader of event files, from the definitions of TFRecord and protocol buffers.
std::uint32_t masked_crc(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82f63b78U);
  }
  return std::rotr(~crc, 15) + 0xa282ead8U;
}

template <class T>
T take_raw(std::string_view& bytes) {
  T value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof(T)));
  return value;
}

Index take_varint(std::string_view& bytes) {
  Index value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = take_raw<std::uint8_t>(bytes);
    value |= Index{byte % 128} << shift;
    if (byte < 128) return value;
  }
}

/// The bytes of each field of a message, by its number.
std::multimap<Index, std::string_view> fields_of(std::string_view bytes) {
  std::multimap<Index, std::string_view> fields;
  while (!bytes.empty()) {
    const Index key = take_varint(bytes);
    Index size = key % 8 == 1 ? 8 : 4;
    if (key % 8 == 2) size = take_varint(bytes);
    if (key % 8 == 0) {
      std::string_view rest = bytes;
      take_varint(rest);
      size = std::ssize(bytes) - std::ssize(rest);
    }
    fields.emplace(key / 8, bytes.substr(0, size));
    bytes = bytes.substr(size);
  }
  return fields;
}

struct BoardContents {
  std::map<std::string, std::vector<std::pair<Index, float>>> scalars;
  /// The steps of each image and sound.
  std::map<std::string, std::vector<Index>> media;

  void add(std::string_view message) {
    auto event = fields_of(message);
    if (!event.contains(5)) return;
    const Index step = take_varint(event.find(2)->second);
    for (const auto& entry : fields_of(event.find(5)->second)) {
      auto value = fields_of(entry.second);
      const std::string tag(value.find(1)->second);
      if (value.contains(2))
        scalars[tag].emplace_back(step, take_raw<float>(value.find(2)->second));
      if (value.contains(4) || value.contains(6)) media[tag].push_back(step);
    }
  }
};

class Reports : public testing::Test {
 protected:
  Reports() {
    write_ragged_recipe(folder);
    folder.write("r.toml", R"(
extends = "ragged.toml"
optimizer.lr = 0.05
train = { epochs = 10, validate_every = 2, checkpoint_every = 5, keep_checkpoints = "all" }
)");
  }

  static std::string arguments(const std::string& more) {
    return "train r.toml --device cpu --out run --resume " + more;
  }
  Finished train(const std::string& more = "") const { return run_tutti(folder, arguments(more)); }

  void use_images(const std::string& task, const std::string& data, const std::string& rest) const {
    folder.write("r.toml", fmt::format("task = '{}'\ntrain = {{ batch_size = 4, steps = 6 }}\n{}\n"
                                       "[data]\nsize = [16, 16]\nchannels = 3\ntrain = {{ {} }}\n"
                                       "valid = {{ {} }}\n",
                                       task, rest, data, data));
  }

  std::string page() const { return folder.read("run/report.html"); }
  Json samples() const { return Json::parse(folder.read("run/samples/index.json")); }
  Index best_step() const { return files.read_status()["best_step"].get<Index>(); }

  BoardContents board() const {
    BoardContents contents;
    for (const Path& path :
         std::set<Path>(std::filesystem::directory_iterator(files.tensorboard), {})) {
      const std::string file = text_if_any(path);
      for (std::string_view rest = file; !rest.empty();) {
        const std::uint32_t head = masked_crc(rest.substr(0, 8));
        const auto size = take_raw<std::uint64_t>(rest);
        EXPECT_EQ(take_raw<std::uint32_t>(rest), head);
        const std::string_view event = rest.substr(0, size);
        rest = rest.substr(size);
        EXPECT_EQ(take_raw<std::uint32_t>(rest), masked_crc(event));
        contents.add(event);
      }
    }
    return contents;
  }

  void expect_board_to_equal_log() const {
    BoardContents wanted;
    for (const Json& row : files.read_log()) {
      for (const auto& item : row.items()) {
        std::string tag = item.key();
        if (tag == "step" || item.value().is_null()) continue;
        if (tag != "epoch") tag[tag.find('.')] = '/';
        wanted.scalars[tag].emplace_back(row["step"].get<Index>(), item.value().get<float>());
      }
    }
    EXPECT_TRUE(wanted.scalars.contains("valid/loss"));
    EXPECT_EQ(board().scalars, wanted.scalars);
  }

  void expect_samples_of_best_model() const {
    EXPECT_EQ(samples()["step"], best_step());
    const std::string input = samples()["examples"][0]["path"];
    const std::string noisy = "valid/noisy/" + Path(input).filename().string();
    ASSERT_TRUE(ended_with(run_tutti(folder, "enhance run --device cpu --out e.wav " + noisy), 0));
    for (const auto& [sample, wanted] :
         {std::pair("1-enhanced.wav", "e.wav"s), {"1-noisy.wav", noisy}}) {
      Samples clipped = read_audio(folder / wanted, {0, 333}).channels[0];
      for (float& value : clipped) value = std::clamp(value, -1.0F, 1.0F);
      EXPECT_TRUE(
          all_near(read_audio(files.samples / sample, {0, 333}).channels[0], clipped, 1e-4));
    }
    EXPECT_TRUE(contains(page(), fmt::format("Best model: step {}<", best_step())));
    EXPECT_TRUE(contains(page(), data_uri("audio/wav", folder.read("run/samples/1-enhanced.wav"))));
  }

  ScratchFolder folder;
  RunFiles files{folder / "run"};
};

TEST_F(Reports, AFinishedRunShowsItsBestModelAndItsWholeLog) {
  ASSERT_TRUE(ended_with(train(), 0));
  expect_samples_of_best_model();
  expect_board_to_equal_log();
  BoardContents contents = board();
  EXPECT_EQ(contents.media["example_2/clean"], std::vector<Index>{2});
  EXPECT_EQ(contents.media["example_2/enhanced"].back(), 20);
  EXPECT_EQ(contents.media["example_2/enhanced_spectrogram"], contents.media["example_2/enhanced"]);
  EXPECT_TRUE(contains(page(), ">finished</b> step 20 of 20"));
  EXPECT_TRUE(contains(page(), html_text(folder.read("run/recipe.toml"))));
  for (const char* outside : {"<script", "http:", "https:", "href="}) {
    EXPECT_EQ(page().find(outside), std::string::npos) << outside;
  }
}

TEST_F(Reports, TheAudioComesFirstAndScoresStandBesideTheInputs) {
  ASSERT_TRUE(ended_with(train(), 0));
  EXPECT_LT(page().find("<audio"), page().find("Best model"));
  const auto input_card = [&](const std::string& split) {
    const Finished run = run_tutti(folder, fmt::format("score {0}/clean {0}/noisy --json", split));
    return fmt::format("<small>input {:.4g}</small></dd>", run.json()["si_sdr"].get<double>());
  };
  EXPECT_TRUE(contains(page(), input_card("valid")));
  EXPECT_TRUE(contains(page(), R"(<path class="input")"));
  EXPECT_FALSE(contains(page(), "Test scores"));
  const std::string test = R"('data.test={clean="train/clean", noisy="train/noisy"}')";
  ASSERT_TRUE(ended_with(run_tutti(folder, "evaluate run --set " + test), 0));
  EXPECT_TRUE(contains(page().substr(page().find("Test scores")), input_card("train")));
}

TEST_F(Reports, GoingBackToAnEarlierCheckpointLeavesNothingStale) {
  ASSERT_TRUE(ended_with(train("--stop-after 19"), 75));
  ASSERT_GT(best_step(), 5);
  for (const int step : {10, 15, 19}) {
    ASSERT_TRUE(remove(folder / fmt::format("run/checkpoints/step-{:08}.safetensors", step)));
  }
  // This invocation takes no step, so its best model is an earlier one's.
  ASSERT_TRUE(ended_with(train("--stop-after 5"), 75));
  EXPECT_TRUE(contains(page(), ">paused</b> step 5 of 20"));
  expect_samples_of_best_model();
  expect_board_to_equal_log();
  EXPECT_LE(board().media["example_1/enhanced"].back(), 4);
  ASSERT_TRUE(ended_with(train(), 0));
  expect_samples_of_best_model();
  expect_board_to_equal_log();
}

TEST_F(Reports, AResumeMakesUpForTornAndMissingFiles) {
  ASSERT_TRUE(ended_with(train("--stop-after 9"), 75));
  const Path events = files.tensorboard / "events.out.tfevents.000001.tutti";
  resize_file(events, file_size(events) - 700);
  folder.write("run/samples/index.json", "{\"step\": [");
  folder.write("run/samples/mine.txt", "kept");
  const Finished run = train("--stop-after 9");
  ASSERT_TRUE(ended_with(run, 75));
  EXPECT_EQ(run.err.find("warning"), std::string::npos) << run.err;
  expect_samples_of_best_model();
  expect_board_to_equal_log();
  EXPECT_EQ(folder.read("run/samples/mine.txt"), "kept");
}

TEST_F(Reports, ALongRunWritesItsReportOnTheWayAndAKillDoublesNothing) {
  const std::string length =
      "--set train.epochs=1000000 --set train.keep_checkpoints=1 --set "
      "train.checkpoint_every=50 --set train.validate_every=20 ";
  Running run(folder, tutti_command() + " " + arguments(length));
  ASSERT_TRUE(run.wait_until([&] { return exists(files.report) && exists(files.best); }));
  run.signal(SIGKILL);
  run.finish();
  EXPECT_TRUE(contains(page(), ">running</b>"));
  const Index further = files.read_log().back()["step"].get<Index>() + 3;
  ASSERT_TRUE(ended_with(train(fmt::format("{} --stop-after {}", length, further)), 75));
  expect_board_to_equal_log();
  expect_samples_of_best_model();
}

TEST_F(Reports, WhatCannotBeWrittenIsOneWarningEachAndChangesNoResult) {
  ASSERT_TRUE(ended_with(run_tutti(folder, "train r.toml --device cpu --out whole"), 0));
  ASSERT_TRUE(ended_with(train("--stop-after 1"), 75));
  for (const Path& path : {files.samples, files.tensorboard, files.report}) remove_all(path);
  for (const char* name : {"run/samples", "run/tensorboard", "run/report.html/x"}) {
    folder.write(name, "in the way");
  }
  const Finished run = train();
  for (const char* name : {"samples is not", "tensorboard is not", "report.html is not"}) {
    EXPECT_TRUE(ended_with(run, 0, name));
    EXPECT_EQ(run.err.find(name), run.err.rfind(name));
  }
  EXPECT_TRUE(same_results(folder, "whole", "run"));
}

TEST_F(Reports, AFailedRunSaysWhy) {
  ASSERT_TRUE(ended_with(train("--set optimizer.lr=1e30"), 3));
  EXPECT_TRUE(contains(page(), ">failed</b>"));
  EXPECT_TRUE(contains(page(), html_text(files.read_status().value("error", "no error"))));
}

TEST_F(Reports, SoundsAreCutToSixSeconds) {
  folder.write_pairs("valid", {50'000, 20});
  ASSERT_TRUE(ended_with(train("--set train.epochs=1"), 0));
  for (const char* name : {"1-noisy.wav", "1-enhanced.wav", "1-clean.wav"}) {
    EXPECT_EQ(probe_audio(files.samples / name).frames, 48'000);
  }
}

TEST_F(Reports, AClassifierShowsTheMatrixThatEvaluateGivesAndNamesStayText) {
  write_toy_classes(folder / "images", {.count = 15, .classes = 3});
  rename(folder / "images/class1", folder / "images/<b x=\"y\">&");
  use_images("classify", "images = 'images'",
             "model = { type = 'cnn', filters = [2], dense = [] }\nloss.cross_entropy = {}");
  ASSERT_TRUE(ended_with(train(), 0));
  const Json index = samples();
  std::vector<std::vector<Index>> matrix(3, std::vector<Index>(3));
  for (const Json& cell : index["confusion"]) {
    matrix[cell[0].get<Index>()][cell[1].get<Index>()] = cell[2].get<Index>();
  }
  EXPECT_EQ(run_tutti(folder, "evaluate run --split valid --device cpu --json").json()["confusion"],
            nlohmann::json(matrix));
  EXPECT_EQ(index["examples"].size(), 12);
  EXPECT_TRUE(contains(page(), R"(<th scope="row">&lt;b x=&quot;y&quot;&gt;&amp;</th>)"));
  EXPECT_EQ(page().find("<b x="), std::string::npos);
  EXPECT_EQ(board().media["confusion/true_rows_predicted_columns"].back(), 6);
}

TEST_F(Reports, ASegmenterShowsTrueAndPredictedMasks) {
  write_toy_masks(folder.path(), {});
  use_images("segment", "images = 'images', masks = 'masks'",
             "model = { type = 'unet', filters = [2, 4] }\nloss.bce = {}");
  ASSERT_TRUE(ended_with(train(), 0));
  EXPECT_EQ(samples()["legend"], Json::array({1}));
  for (const char* name : {"4-image.png", "4-truth.png", "4-predicted.png"}) {
    EXPECT_TRUE(contains(page(), data_uri("image/png", text_if_any(files.samples / name))));
    EXPECT_TRUE(exists(files.samples / name));
  }
  EXPECT_NE(folder.read("run/samples/4-truth.png"), folder.read("run/samples/4-predicted.png"));
  EXPECT_EQ(board().media["example_4/predicted"].back(), 6);
}

}  // namespace
}  // namespace tutti::test
