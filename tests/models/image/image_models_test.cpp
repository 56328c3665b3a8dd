#include "core/error.h"
#include "models/model.h"
#include "recipe/recipe.h"
#include "support/samples.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

Model classifier(const std::string& options, Index channels = 3, Index classes = 1000) {
  return Model(parse_recipe(options, "r"), {&kClassify, {40, 33, channels}, classes});
}

std::string refusal_of(const std::string& options) {
  return message_of<InputError>([&] { classifier(options); });
}

TEST(ResNet, HasTorchvisionsParameters) {
  EXPECT_EQ(classifier("type = 'resnet'\ndepth = 18").parameters().count(), 11'689'512);
  EXPECT_EQ(classifier("type = 'resnet'\ndepth = 34").parameters().count(), 21'797'672);
  EXPECT_EQ(classifier("type = 'resnet'").parameters().count(), 25'557'032);
}

TEST(Pretrained, KeepsTheBodyReplacesTheHeadAndSumsTheColours) {
  const ScratchFolder folder;
  const std::string cnn = "type = 'cnn'\nfilters = [2]\n";
  const Model colour = classifier(cnn);
  const Samples before = colour.initial_weights(1);
  write_model_file(folder / "colour", "", colour.parameters(), before);
  const std::string tuned = cnn + "weights = '" + (folder / "colour").string() + "'\n";

  const Model grey = classifier(tuned, 1, 3);
  const auto old = to_state_dict(colour.parameters(), before);
  const auto now = to_state_dict(grey.parameters(), grey.initial_weights(2));
  const auto fresh = to_state_dict(grey.parameters(), classifier(cnn, 1, 3).initial_weights(2));
  EXPECT_FLOAT_EQ(now[0].values[10], old[0].values[28] + old[0].values[37] + old[0].values[46]);
  for (std::size_t i = 1; i < now.size(); ++i) {
    EXPECT_EQ(now[i].values, (now[i].name.starts_with("head.") ? fresh : old)[i].values)
        << now[i].name;
  }
  EXPECT_TRUE(contains(
      message_of<InputError>([&] { classifier(tuned + "dense = [9, 64, 32]").initial_weights(0); }),
      "its dense.0.weight is [128, "));
}

TEST(ImageModels, SayWhatDoesNotFit) {
  EXPECT_TRUE(contains(refusal_of("type = 'cnn'"), "5 blocks need a data.size of at least 94"));
  EXPECT_TRUE(contains(refusal_of("type = 'unet'"), R"(must be "cnn" or "resnet" or "layers")"));
  EXPECT_TRUE(contains(refusal_of("type = 'resnet'\nfreeze = 'layer5.*'"), "matches no parameter"));
  EXPECT_TRUE(contains(refusal_of("type = 'resnet'\nfreeze = '*'"), "leaves nothing to train"));
}

TEST(Layers, NameTheirParametersAndTheirMistakes) {
  const auto stack = [](const std::string& layers) {
    return "type = 'layers'\nlayers = [" + layers + "]";
  };
  const Model model = classifier(stack("{type='conv2d', channels=4, kernel=[3, 5], name='stem'}, "
                                       "{type='global_avg_pool'}, {type='linear'}"),
                                 3, 7);
  EXPECT_EQ(model.parameters().count(), 4 * (3 * 15 + 1) + 7 * 5);
  EXPECT_EQ(model.parameters().all().front().name, "stem.weight");
  EXPECT_EQ(model.parameters().all().back().name, "2.bias");

  for (const auto& [layers, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{type='conv2d'}",
            "gives [1, 40, 33, 1000] for one example, but the task needs [1, 1000]"},
           {"{type='conv1d'}", "layers[0].type: it needs [examples, time, channels]"},
           {"{type='conv2d', kernal=3}", R"(did you mean "kernel"?)"},
           {"{type='conv2d', kernel=50}", "layers[0]"},
           {"{type='relu', from='later'}", "nor an earlier layer"},
           {"{type='relu'}, {type='add'}", "must name two layers or more"},
           {"{type='relu'}, {type='linear', from='input'}", "feeds no later layer"},
           {"{type='flatten'}, {type='max_pool'}", "layers[1]"},
           {"{type='flatten'}", "no parameters"}}) {
    EXPECT_TRUE(contains(refusal_of(stack(layers)), cause));
  }
  EXPECT_TRUE(contains(
      message_of<InputError>([&] { Model(parse_recipe(stack("{type='conv1d', stride=4}"), "r")); }),
      "each stride needs"));
}

}  // namespace
}  // namespace tutti::test
