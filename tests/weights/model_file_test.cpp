#include "weights/model_file.h"

#include <fstream>

#include "core/error.h"
#include "core/random.h"
#include "support/samples.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

std::string with_header(const std::string& header, const std::string& data) {
  const auto length = static_cast<std::uint64_t>(header.size());
  return std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
}

ParameterLayout one_convolution() {
  ParameterLayout layout;
  layout.add({.name = "w", .shape = {1, 3, 2}, .bound = 1, .layout = FileLayout::ChannelsSecond});
  return layout;
}

TEST(ModelFile, ConvolutionWeightsTakePyTorchsLayout) {
  const ScratchFolder folder;
  Samples weights{1, 10, 2, 20, 3, 30};
  weights.resize(one_convolution().flat_size());
  write_model_file(folder / "m", "seed = 4", one_convolution(), weights);
  const SafetensorsReader file(folder / "m");
  EXPECT_EQ(file.entries().at("w").shape, (Shape{1, 2, 3}));
  EXPECT_EQ(file.read("w"), (Samples{1, 2, 3, 10, 20, 30}));
  EXPECT_EQ(read_state_dict(file, one_convolution()), weights);
  EXPECT_EQ(recipe_of(file).integer("seed", kRequired, {}), 4);
}

TEST(ModelFile, HalfPrecisionIsConverted) {
  const ScratchFolder folder;
  const SafetensorsReader file(
      folder.write("m", with_header(R"({"h":{"dtype":"F16","shape":[3],"data_offsets":[0,6]},
                           "b":{"dtype":"BF16","shape":[1],"data_offsets":[6,8]}})",
                                    "\x00\x3e\x00\xc0\x01\x00\xc0\x3f"s)));
  EXPECT_EQ(file.read("h"), (Samples{1.5, -2, 0x1p-24}));
  EXPECT_EQ(file.read("b"), Samples{1.5});
}

TEST(ModelFile, WeightsThatDoNotFitAreNamed) {
  const ScratchFolder folder;
  const auto problem = [&](const std::vector<NamedTensor>& tensors) {
    const SafetensorsReader file(folder.write("m", encode_safetensors(tensors, {})));
    return message_of<InputError>([&] { read_state_dict(file, one_convolution()); });
  };
  EXPECT_TRUE(contains(problem({}), "it lacks w"));
  EXPECT_TRUE(
      contains(problem({{"w", {6}, Samples(6)}}), "its w is [6], but the model's is [1, 2, 3]"));
  EXPECT_TRUE(
      contains(problem({{"w", {1, 2, 3}, Samples(6)}, {"x", {1}, {1}}}), "the model has no x"));
  EXPECT_TRUE(contains(problem({{"w", {1, 2, 3}, Samples(6, NAN)}}), "not finite"));
  EXPECT_TRUE(contains(problem({{"module.w", {1, 2, 3}, Samples(6)}}), "nothing was thrown"));
}

TEST(ModelFile, OtherFilesAreToldApart) {
  const ScratchFolder folder;
  const auto problem = [&](const std::string& content) {
    return message_of<InputError>(
        [&] { recipe_of(SafetensorsReader(folder.write("m", content))); });
  };
  EXPECT_TRUE(contains(problem(encode_safetensors({}, {})), "tutti import"));
  EXPECT_TRUE(
      contains(problem(encode_safetensors({}, {{"tutti.version", "99"}, {"tutti.recipe", ""}})),
               "format version 99"));
  EXPECT_TRUE(contains(problem("PK\3\4 and the rest"), "torch.save"));
  EXPECT_TRUE(contains(problem(""), "cut short"));
  EXPECT_TRUE(
      contains(problem(with_header(std::string(600'000, '['), "")), "limit of 524288 values"));
}

TEST(ModelFile, NoChangedBitGoesUnnoticed) {
  const ScratchFolder folder;
  const Samples weights = uniform_noise(one_convolution().flat_size(), 1);
  write_model_file(folder / "m", "seed = 4", one_convolution(), weights);
  const std::string whole = folder.read("m");
  // Without its name the checksum is gone, but then all else is whole.
  const std::size_t name = whole.find("tutti.checksum");
  Random random(1, "bits");
  for (std::size_t at = 0; at < whole.size(); at += at + 1 == name ? 15 : 1) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << random.below(8));
    std::ofstream(folder / "m") << damaged;
    EXPECT_THROW(recipe_of(SafetensorsReader(folder / "m")), InputError) << at;
  }
}

TEST(ModelFile, DamageIsAnInputErrorAndNeverACrash) {
  const ScratchFolder folder;
  const std::string whole = encode_safetensors({{"w", {1, 2, 3}, Samples(6)}}, {{"k", "v"}});
  const auto refused = [&](const std::string& content) {
    const auto open = [&] {
      read_state_dict(SafetensorsReader(folder.write("m", content)), one_convolution());
    };
    return message_of<InputError>(open).starts_with(folder.path().string());
  };
  for (std::size_t length = 0; length < whole.size(); length += 3) {
    EXPECT_TRUE(refused(whole.substr(0, length))) << length;
  }
  Random random(1, "damage");
  int refusals = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = whole;
    damaged[random.below(std::ssize(whole))] = static_cast<char>(random.below(128));
    refusals += refused(damaged) ? 1 : 0;
  }
  EXPECT_GT(refusals, 100);
}

TEST(StateDict, APrefixIsGuessedOnlyWhereEveryNameOfAForeignFileHasIt) {
  const ScratchFolder folder;
  ParameterLayout layout;
  layout.add({"module.weight", {1}, 1});
  layout.add({"out.weight", {1}, 1});
  const std::vector<float> weights = layout.initial_weights(1);
  write_model_file(folder / "own", "", layout, weights);
  EXPECT_EQ(read_state_dict(SafetensorsReader(folder / "own"), layout), weights);
  for (const std::string prefix : {"", "module.", "_orig_mod.", "model.module."}) {
    std::vector<NamedTensor> tensors = to_state_dict(layout, weights);
    for (NamedTensor& tensor : tensors) tensor.name.insert(0, prefix);
    std::string bytes = encode_safetensors(tensors, {{"a", "b"}});
    bytes.replace(bytes.find(R"({"a":"b"})"), 9, "null     ");
    EXPECT_EQ(read_state_dict(SafetensorsReader(folder.write("foreign", bytes)), layout), weights)
        << prefix;
  }
}

}  // namespace
}  // namespace tutti::test
