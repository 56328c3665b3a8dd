#include "data/image/image_corpus.h"

#include "core/error.h"
#include "recipe/recipe.h"
#include "support/image_bytes.h"
#include "support/images.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

using Names = std::vector<std::string>;
using Counts = std::vector<Index>;

constexpr const char* kFolders = "train.images = 't'\n";
constexpr const char* kMasks = "train = { images = 'images', masks = 'masks' }\n";

class ImageIndex : public testing::Test {
 protected:
  /// Each image is one pixel, of its own grey.
  void add(const Names& names) {
    for (const std::string& name : names) folder.write(name, png_bytes({1, {{++grey}}}));
  }
  ImageCorpus index(const std::string& keys, Target target = Target::Label) const {
    const Table data = load_recipe(folder.write("r.toml", "size = 4\n" + keys));
    FileIndex files;
    return index_images(read_image_options(data, target), files);
  }
  std::string refusal(const std::string& keys, Target target = Target::Label) const {
    return message_of<InputError>([&] { index(keys, target); });
  }

  ScratchFolder folder;
  int grey = 0;
};

Names listing(const ImageSplit& split) {
  Names found;
  for (const ImageEntry& entry : split.entries) found.push_back(entry.name + "=" + entry.label);
  return found;
}

TEST_F(ImageIndex, FoldersAreClassesAndClutterIsPassedOver) {
  add({"t/dog/a.PNG", "t/cat/deep/b.jpeg", "t/cat/._b.png", "t/.cache/c.png", "t/cat/Thumbs.db",
       "t/notes.txt"});
  const ImageCorpus corpus = index(kFolders);
  EXPECT_EQ(corpus.problems, Names());
  EXPECT_EQ(corpus.format.classes, (Names{"cat", "dog"}));
  EXPECT_EQ(listing(corpus.train), (Names{"cat/deep/b.jpeg=cat", "dog/a.PNG=dog"}));
  EXPECT_EQ(corpus.train.entries.at(1).path, folder / "t/dog/a.PNG");
  EXPECT_EQ(index(kFolders + "classes = ['dog', 'cat']"s).format.classes, (Names{"dog", "cat"}));
  EXPECT_EQ(index(kFolders + "classes = 2"s).format.classes, (Names{"cat", "dog"}));
}

TEST_F(ImageIndex, NumbersSortAsNumbersAndMatchHoweverWritten) {
  add({"t/10/a.png", "t/2/a.png", "t/01/a.png", "v.png"});
  folder.write("v.csv", "path,label\nv.png,1.0");
  const ImageCorpus corpus = index(kFolders + "valid.table = 'v.csv'"s);
  EXPECT_EQ(corpus.format.classes, (Names{"01", "2", "10"}));
  EXPECT_EQ(corpus.valid.class_counts, (Counts{1, 0, 0}));
  EXPECT_EQ(corpus.warnings, Names{R"(validation lacks 2 classes, such as "2")"});
}

TEST_F(ImageIndex, AGapInATableIsNoClassUnlessItIsListed) {
  add({"a.png", "b.png", "c.png", "d.png", "e.png", "f.png"});
  folder.write("t.csv",
               "path,label\na.png,0\nb.png,1\nc.png,１\nd.png,NaN\ne.png,#REF!\nf.png,ca. 1");
  const ImageCorpus corpus = index("train.table = 't.csv'");
  EXPECT_EQ(listing(corpus.train), (Names{"a.png=0", "b.png=1", "c.png=1", "f.png=ca. 1"}));
  ASSERT_EQ(corpus.problems.size(), 2U);
  EXPECT_TRUE(contains(corpus.problems[0], R"(d.png is labelled "NaN", which marks a missing)"));
  EXPECT_TRUE(contains(corpus.warnings.at(0), R"(numbers but for the class "ca. 1")"));
  EXPECT_EQ(index("train.table = 't.csv'\nclasses = ['0', '1', 'NaN', '#REF!', 'ca. 1']").problems,
            Names());
}

TEST_F(ImageIndex, BlankImagesAndConflictingLabelsAreSuspect) {
  add({"a.png", "b.png"});
  folder.write("c.png", folder.read("a.png"));
  folder.write("d.png", png_bytes({2, {{9, 9}}}));
  folder.write("t.csv", "path;label\na.png;0,0\nb.png;0\u00A0\nc.png;1\nd.png;1,00");
  const ImageCorpus corpus = index("train.table = 't.csv'");
  EXPECT_EQ(corpus.format.classes, (Names{"0", "1"}));
  ASSERT_EQ(corpus.suspects.size(), 2U);
  EXPECT_EQ(corpus.suspects[0].kind + corpus.suspects[0].path,
            "conflict" + (folder / "c.png").string());
  EXPECT_EQ(corpus.suspects[1].kind + corpus.suspects[1].path,
            "blank" + (folder / "d.png").string());
}

TEST_F(ImageIndex, IdxLabelsNumberTheListedClasses) {
  folder.write("x", idx_bytes({3, 1, 1}, {5, 6, 7}));
  folder.write("y", idx_bytes({3}, {1, 0, 1}));
  const std::string split = "train = { images = 'x', labels = 'y' }\n";
  const ImageCorpus corpus = index(split + "classes = ['shirt', 'boot']");
  EXPECT_EQ(listing(corpus.train), (Names{"0=boot", "1=shirt", "2=boot"}));
  EXPECT_EQ(corpus.train.entries.at(0).path, folder / "x");
  folder.write("y", idx_bytes({2}, {1, 0}));
  EXPECT_TRUE(contains(index(split).problems.at(0), "has 3 images but"));
}

TEST_F(ImageIndex, AllProblemsAreFoundAtOnce) {
  add({"t/a/0.png", "t/b/0.png", "t/loose.png", "v/a/0.png", "v/c/0.png", "v/c/1.png",
       "v/0/0.png"});
  folder.write("t/a/1.bmp", "BM");
  folder.write("t/a/2.png", folder.read("t/a/0.png").substr(0, 50));
  const std::string keys = kFolders + "valid.images = 'v'\ntest.images = 'absent'"s;
  const Names problems = index(keys, Target::Label).problems;
  ASSERT_EQ(problems.size(), 6U);
  EXPECT_TRUE(contains(problems[0], "1 file outside any class folder"));
  EXPECT_TRUE(contains(problems[3], "absent does not exist"));
  EXPECT_TRUE(contains(problems[1], "1.bmp is not a PNG"));
  EXPECT_TRUE(contains(problems[2], "2.png as PNG: it is cut short"));
  EXPECT_TRUE(contains(problems[4], R"(the class "0", which training never saw)"));
  EXPECT_TRUE(contains(problems[5], R"(v/c/0.png has the class "c", which training never saw)"));
  EXPECT_TRUE(contains(index(keys + "\nclasses = ['a', 'b', 'c']").problems.back(),
                       R"(validation has the class "c", which training never saw)"));
}

TEST_F(ImageIndex, WhatIsLegalButOddGetsAWarning) {
  write_toy_classes(folder / "t", {.count = 22});
  add({"t/Class0/a.png"});
  const Names warnings =
      index(kFolders + "train.exclude = 'dog'\nvalid.images = 't'"s, Target::Label).warnings;
  ASSERT_EQ(warnings.size(), 4U);
  EXPECT_TRUE(contains(warnings[0], R"(no file that matches "dog")"));
  EXPECT_TRUE(contains(warnings[1], "training also holds 23 images of validation"));
  EXPECT_TRUE(contains(warnings[2], R"(11 images of "class0" but 1 of "Class0")"));
  EXPECT_TRUE(contains(warnings[3], "count as two classes"));
}

TEST_F(ImageIndex, HeldOutImagesStayHeldOutAsTheCorpusGrows) {
  const std::string keys = kFolders + "valid_fraction = 0.3"s;
  write_toy_classes(folder / "t", {.count = 30, .size = {2, 2}});
  const Names before = listing(index(keys).valid);
  write_toy_classes(folder / "t", {.count = 100, .size = {2, 2}});
  const ImageCorpus grown = index(keys);
  EXPECT_NEAR(grown.valid.entries.size(), 30, 12);
  EXPECT_EQ(grown.train.entries.size() + grown.valid.entries.size(), 100U);
  EXPECT_TRUE(!before.empty() && std::ranges::includes(listing(grown.valid), before));
}

TEST_F(ImageIndex, MasksArePairedCheckedAndCounted) {
  write_toy_masks(folder.path(), {.count = 4, .size = {4, 6}});
  std::filesystem::rename(folder / "masks/0.png", folder / "masks/0.tif");
  add({"masks/1.png", "images/9.png"});
  const ImageCorpus corpus = index(kMasks, Target::Mask);
  EXPECT_EQ(corpus.train.class_counts, (Counts{54, 18}));
  EXPECT_EQ(corpus.train.entries.at(0).mask_path, folder / "masks/0.tif");
  EXPECT_EQ(corpus.format.classes, Names());
  ASSERT_EQ(corpus.problems.size(), 2U);
  EXPECT_TRUE(contains(corpus.problems[0], "images/9.png has no partner named 9.* in masks"));
  EXPECT_TRUE(contains(corpus.problems[1], "masks/1.png is 1 wide and 1 high but"));
}

TEST_F(ImageIndex, AWrongKeyIsRefusedWithAdvice) {
  EXPECT_TRUE(contains(refusal(kMasks), R"(train.masks needs task = "segment")"));
  EXPECT_TRUE(contains(refusal(kFolders, Target::Mask), R"(needs the key "masks")"));
  EXPECT_TRUE(contains(refusal("mean = 127.5"), "mean must be at most 1"));
  EXPECT_TRUE(contains(refusal("channels = 1\nstd = [1, 1, 1]"), "has 3 values"));
  EXPECT_TRUE(contains(refusal("classes = ['a', 'a']"), R"(lists "a" twice)"));
  EXPECT_TRUE(contains(refusal("ignore = 255", Target::Mask), "needs data.classes"));
  EXPECT_TRUE(contains(refusal(kFolders + "valid.augment = []"s), "only to [data.train]"));
  EXPECT_TRUE(contains(refusal("train.augment = [{ type = 'flip', probabilty = 1 }]"),
                       R"([train.augment[0]] has no key "probabilty"; did you mean)"));
}

TEST(ImageFormat, NeedsNoSplitAndReadsBackFromItsOwnText) {
  const ImageFormat format = read_image_format(parse_recipe(
      "size = [4, 6]\nmean = 0.485\nstd = [0.1, 0.2, 0.3]\nclasses = ['a \"b\"', 'é\\']", "r"));
  EXPECT_EQ(format,
            (ImageFormat{{4, 6}, 3, {0.485, 0.485, 0.485}, {0.1, 0.2, 0.3}, {"a \"b\"", "é\\"}}));
  EXPECT_EQ(read_image_format(parse_recipe(to_toml(format), "again")), format);
}

TEST_F(ImageIndex, SplitsAreNotTakenForClasses) {
  add({"t/Train/a/1.png", "t/seg_test/a/1.png", "t/extra/a/1.png", "v/train/1.png", "v/bus/1.png"});
  EXPECT_TRUE(contains(index(kFolders).problems.at(0), "they look like splits"));
  EXPECT_EQ(index(kFolders + "classes = ['Train', 'seg_test', 'extra']"s).problems, Names());
  EXPECT_EQ(index("train.images = 'v'").problems, Names());
}

TEST_F(ImageIndex, SeveralLabelsInACellAreRefused) {
  const auto problems = [&](const Names& labels) {
    std::string table = "path,label\n";
    for (const std::string& label : labels) {
      const std::string name = std::to_string(grey) + ".png";
      add({name});
      table.append(name).append(",\"").append(label).append("\"\n");
    }
    folder.write("t.csv", table);
    return index("train.table = 't.csv'").problems;
  };
  for (const Names& labels : {Names{"cat", "dog", "cat dog"}, Names{"a b", "b a"},
                              Names{"a;b", "c;d"}, Names{"cat,dog", "cat", "bird"},
                              Names{"Edema|Mass", "Nodule"}, Names{"['a', 'b']", "['c']"}}) {
    EXPECT_TRUE(contains(problems(labels).at(0), "several labels in one cell")) << labels[0];
  }
  EXPECT_EQ(problems({"hot dog", "dog", "tench, Tinca tinca", "T-shirt/top"}), Names());
}

TEST_F(ImageIndex, ComposedAndDecomposedLabelsAreOne) {
  add({"t/caf\u00e9/1.png", "t/cafe\u0301/2.png", "t/caff/3.png"});
  folder.write("v.csv", "path,label\nt/caff/3.png,cafe\u0301\n");
  const ImageCorpus corpus = index(kFolders + "valid.table = 'v.csv'"s);
  EXPECT_EQ(corpus.format.classes, (Names{"caff", "caf\u00e9"}));
  EXPECT_EQ(corpus.train.class_counts, (Counts{1, 2}));
  EXPECT_EQ(corpus.valid.class_counts, (Counts{0, 1}));
}

}  // namespace
}  // namespace tutti::test
