#include "recipe/recipe.h"

#include <cstdlib>

#include "core/error.h"
#include "recipe/interval.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

std::string error_of(const std::function<void()>& work) { return message_of<InputError>(work); }

TEST(Recipe, AnUnknownKeyNamesItsLineAndTheNearestKey) {
  const Table table =
      parse_recipe("[loss.stft]\n\nhop_size = 3", "r.toml").table("loss").table("stft");
  table.integers("fft_sizes", {1}, {});
  table.integers("hop_sizes", {1}, {});
  EXPECT_EQ(error_of([&] { table.finish(); }),
            R"(r.toml:3: [loss.stft] has no key "hop_size"; did you mean "hop_sizes"?)");
}

TEST(Recipe, AMisspeltRequiredKeyIsReportedAsTheMisspelling) {
  const Table table = parse_recipe("[train]\nbatchsize = 3", "r.toml").table("train");
  EXPECT_TRUE(contains(error_of([&] { table.integer("batch_size", kRequired, {}); }),
                       R"(r.toml:2: [train] has no key "batchsize"; did you mean "batch_size"?)"));
}

TEST(Recipe, WrongTypesAndRangesNameTheLine) {
  const Table table = parse_recipe("a = 'x'\nb = 1.5\nc = -1\nd = nan", "r.toml");
  EXPECT_EQ(error_of([&] { table.number("a", 0, {}); }),
            R"(r.toml:1: a must be a number, not "x")");
  EXPECT_EQ(error_of([&] { table.integer("b", 0, {}); }),
            "r.toml:2: b must be a whole number, not 1.5");
  EXPECT_EQ(error_of([&] { table.integer("c", 0, kPositive); }),
            "r.toml:3: c must be above 0, not -1");
  EXPECT_TRUE(contains(error_of([&] { table.number("d", 0, {}); }), "r.toml:4"));
  EXPECT_TRUE(contains(error_of([] { parse_recipe("a = 1\nb = ", "r.toml"); }), "r.toml:2: "));
}

TEST(Recipe, FilesAsEditorsSaveThemReadTheSame) {
  const Table table = parse_recipe("\xEF\xBB\xBFsteps = 1e4\r\nseconds = 2\r\n", "r.toml");
  EXPECT_EQ(table.integer("steps", kRequired, {}), 10000);
  EXPECT_EQ(table.number("seconds", kRequired, {}), 2.0);
}

TEST(Recipe, ExtendsMergesTablesAndKeepsEachFilesOwnFolder) {
  const ScratchFolder folder;
  folder.write("base/a.toml", "[data]\nclean = 'speech'\nrate = 1\n[model]\ntype = 'x'\nwidth = 2");
  const Table recipe = load_recipe(
      folder.write("b.toml", "extends = 'base/a.toml'\n[data]\nrate = 2\n[model]\ntype = 'y'"));
  EXPECT_EQ(recipe.table("data").path("clean"), folder / "base/speech");
  EXPECT_EQ(recipe.table("data").integer("rate", kRequired, {}), 2);
  EXPECT_EQ(recipe.table("model").keys(), std::vector<std::string>{"type"});
}

TEST(Recipe, ALoopOfExtendsIsRefused) {
  const ScratchFolder folder;
  const Path file = folder.write("a.toml", "extends = 'a.toml'");
  EXPECT_TRUE(contains(error_of([&] { load_recipe(file); }), "loop"));
}

TEST(Recipe, SetTakesTomlOrABareStringAndPathsFromTheWorkingFolder) {
  const ScratchFolder folder;
  const Table recipe = load_recipe(
      folder.write("a.toml", "[t]\ngone = 1"),
      {.set = {"t.sizes=[1, 2]", "t.name=two words", "new.path=2024"}, .unset = {"t.gone"}});
  EXPECT_EQ(recipe.table("t").integers("sizes", {}, {}), (std::vector<Index>{1, 2}));
  EXPECT_EQ(recipe.table("t").text("name", kRequired), "two words");
  EXPECT_EQ(recipe.table("new").path("path"), std::filesystem::current_path() / "2024");
  EXPECT_FALSE(recipe.table("t").has("gone"));
}

TEST(Recipe, BadOverridesNameThemselves) {
  EXPECT_EQ(error_of([] { parse_recipe("", "r", {.set = {"a"}}); }), "--set a: expected KEY=VALUE");
  EXPECT_EQ(error_of([] { parse_recipe("", "r", {.unset = {"a.b"}}); }),
            "--unset a.b: the recipe has no such key");
  EXPECT_TRUE(contains(error_of([] { parse_recipe("", "r", {.set = {"a=[1,"}}); }), "--set a=[1,"));
  EXPECT_TRUE(
      contains(error_of([] { parse_recipe("a = 1", "r", {.set = {"a.b=2"}}); }), "not a table"));
}

TEST(Recipe, PathsExpandTheEnvironment) {
  ::setenv("TUTTI_TEST_ROOT", "/corpora", 1);
  ::setenv("HOME", "/home/someone", 0);
  const Table table =
      parse_recipe("a = '${TUTTI_TEST_ROOT}/x'\nb = '~/y'\nc = '${TUTTI_UNSET}'", "r");
  EXPECT_EQ(table.path("a"), "/corpora/x");
  EXPECT_EQ(table.path("b"), Path(std::getenv("HOME")) / "y");
  EXPECT_TRUE(contains(error_of([&] { table.path("c"); }), "TUTTI_UNSET, which is not set"));
}

TEST(Recipe, TheResolvedTextHoldsDefaultsAndReadsBack) {
  const Table recipe = parse_recipe(R"(t."odd key" = "a \"quote\" \\ and\nline")", "r");
  const std::string text = recipe.table("t").text("odd key", kRequired);
  recipe.table("t").number("lr", 3e-4, {});
  recipe.table("empty");
  EXPECT_TRUE(contains(recipe.to_toml(), "lr = 0.0003\n"));
  const Table again = parse_recipe(recipe.to_toml(), "again");
  EXPECT_EQ(again.table("t").text("odd key", kRequired), text);
  EXPECT_TRUE(again.holds_table("empty"));
}

TEST(Interval, IsStepsOrEpochs) {
  const Table table = parse_recipe("a = 5\nb = '2 epochs'\nc = '3 steps'\nd = '1.5 epochs'", "r");
  EXPECT_EQ(read_interval(table, "a", kRequired).steps(100), 5);
  EXPECT_EQ(read_interval(table, "b", kRequired).steps(100), 200);
  EXPECT_EQ(read_interval(table, "c", kRequired).steps(100), 3);
  EXPECT_EQ(read_interval(table, "absent", Interval{1, true}).steps(100), 100);
  EXPECT_TRUE(contains(error_of([&] { read_interval(table, "d", kRequired); }), "r:4: d must be"));
}

}  // namespace
}  // namespace tutti::test
