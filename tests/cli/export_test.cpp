#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "convert/image_model.h"
#include "recipe/recipe.h"
#include "support/program.h"
#include "tasks/enhance/enhance_recipe.h"
#include "weights/model_file.h"

namespace tutti::test {
namespace {

void write_audio_model(const Path& path, const std::string& options) {
  const Model model(parse_recipe(options, "r"), {.sample_rate = 8000});
  write_model_file(path, model_recipe(model, {}, {-24}), model.parameters(),
                   model.initial_weights(0));
}

void write_image_model(const Path& path, const std::string& options, const TaskType& task) {
  const ImageModel image(parse_recipe(options, "r"), task,
                         {{32, 40}, 1, {0.5}, {0.25}, {"cat", "a \"dog\""}});
  write_model_file(path, image.recipe(), image.model.parameters(), image.model.initial_weights(0));
}

/// Its metadata. Throws unless every node and every shape in the file is right.
std::map<std::string, std::string> checked_onnx(const std::string& bytes) {
  onnx::ModelProto model;
  EXPECT_TRUE(model.ParseFromString(bytes));
  onnx::checker::check_model(model);
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), {true, 1, false});
  std::map<std::string, std::string> metadata;
  for (const auto& entry : model.metadata_props()) metadata[entry.key()] = entry.value();
  return metadata;
}

TEST(Export, AudioModelsPassTheChecker) {
  const ScratchFolder folder;
  for (const auto& [options, streams] :
       {std::pair("type = 'demucs'\nhidden = 2\ndepth = 2", true),
        {"type = 'demucs'\nhidden = 2\ndepth = 2\ncausal = false", false},
        {"type = 'cleanunet'\nhidden = 2\ndepth = 2\nwidth = 8\nfeed_forward = 2", false},
        {"type = 'layers'\nlayers = [{type = 'conv1d', kernel = 3}]", true}}) {
    write_audio_model(folder / "m", options);
    const Finished run = run_tutti(folder, "export m --onnx out/m.onnx --json");
    ASSERT_TRUE(ended_with(run, 0, "input [batch, 1, time]")) << options;
    EXPECT_EQ(run.json()["outputs"].dump(), R"({"output":["batch",1,"time"]})");
    EXPECT_EQ(checked_onnx(folder.read("out/m.onnx"))["sample_rate"], "8000");
    EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx out/m.onnx --stream"),
                           streams ? 0 : 2, streams ? "next_state" : "m cannot stream: it"));
    EXPECT_EQ(checked_onnx(folder.read("out/m.onnx")).contains("block"), streams);
  }
}

TEST(Export, AStreamTellsItsSizesAndIsTheSameEachTime) {
  const ScratchFolder folder;
  write_audio_model(folder / "m", "type = 'mask'\nhidden = 3\nfft_size = 16\nhop = 4");
  const Finished run = run_tutti(folder, "export m --onnx a.onnx --stream --json");
  ASSERT_TRUE(ended_with(run, 0));
  // Two running means, 12 samples before a block, and as many levels; two GRU states, and three
  // frames of 9 complex bins.
  EXPECT_EQ(run.json()["inputs"]["state"][1], 2 * 2 + 2 * 12 + 2 * 3 + 3 * 18);
  EXPECT_EQ(run.json()["latency"], 16);
  const std::map<std::string, std::string> wanted{{"task", "enhance"},
                                                  {"sample_rate", "8000"},
                                                  {"block", "4"},
                                                  {"delay", "12"},
                                                  {"latency", "16"}};
  EXPECT_EQ(checked_onnx(folder.read("a.onnx")), wanted);
  ASSERT_TRUE(ended_with(run_tutti(folder, "export m --onnx b.onnx --stream"), 0));
  EXPECT_EQ(folder.read("a.onnx"), folder.read("b.onnx"));
}

TEST(Export, ImageModelsPassTheCheckerAndNameTheirClasses) {
  const ScratchFolder folder;
  for (const auto& [options, task] :
       {std::pair("type = 'cnn'\nfilters = [2]\ndense = [2]", kClassify),
        {"type = 'unet'\nfilters = [2, 2]\nattention = true", kSegment},
        {"type = 'fcn8'\nfilters = [2, 2, 2, 2, 2]", kSegment}}) {
    write_image_model(folder / "m", options, task);
    ASSERT_TRUE(ended_with(run_tutti(folder, "export m --onnx m.onnx"), 0,
                           task.dense ? "output [batch, 2, 32, 40]" : "output [batch, 2]"));
    EXPECT_EQ(checked_onnx(folder.read("m.onnx"))["classes"], R"(["cat","a \"dog\""])");
  }
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx m.onnx --stream"), 2, "only audio"));
}

TEST(Export, LosesNothingWhenItRefuses) {
  const ScratchFolder folder;
  write_audio_model(folder / "m", "type = 'mask'\nhidden = 1\nfft_size = 65536");
  const std::string model = folder.read("m");
  folder.write("old.onnx", "old"s);
  create_symlink(folder / "m", folder / "link");
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx link"), 2, "is an input"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx ."), 2, "the name of a file"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx ''"), 2, "the name of a file"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx last.safetensors"), 2, ".onnx"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "export m --onnx old.onnx --overwrite"), 2, "2 GB"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "export old.onnx --onnx new.onnx"), 2, "old.onnx"));
  EXPECT_EQ(folder.read("m"), model);
  EXPECT_EQ(folder.read("old.onnx"), "old");
  EXPECT_FALSE(exists(folder / "new.onnx"));
}

}  // namespace
}  // namespace tutti::test
