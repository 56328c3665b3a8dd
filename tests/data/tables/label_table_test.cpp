#include "data/tables/label_table.h"

#include "core/error.h"
#include "core/random.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

using Lines = std::vector<std::string>;

class LabelTables : public testing::Test {
 protected:
  Lines rows(const std::string& text, const std::string& path_column = "") {
    Lines found;
    for (const LabelledFile& row :
         read_label_table({folder.write("t.csv", text), path_column}, problems)) {
      found.push_back(row.file.name + "=" + row.label);
    }
    return found;
  }
  std::string refusal(const std::string& text) {
    return message_of<InputError>([&] { rows(text); });
  }

  ScratchFolder folder;
  Lines problems;
};

TEST_F(LabelTables, AsPeopleSaveThemTheyReadTheSame) {
  for (const char* text : {
           "path,label\na/x y.png,0\nb.png,1\n",
           "\xEF\xBB\xBFsample_path,label\r\nb.png,1\r\na/x y.png,0",
           "path,label\ra/x y.png,0\rb.png,1\r",
           "Sample Path;LABEL\na\\x y.png;0.0\n.\\b.png;1.0\n",
           "path\tlabel\t\na/x y.png\t0\ta note, unnamed\n\t\t\nb.png\t1\t\n",
           ",\"path\",\"label\"\n0,\"a/x y.png\",\"0\"\n\n1, b.png , 1,,\n",
           "My \"best\" images, 2024\n\nlabel;path\n0;a/x y.png\n1;b.png",
           "label;note;path\n0;\"a; \"\"b\"\"\nc\";a/x y.png\n1;5\" wide;b.png",
           "path,label\na/x y.png,0\npath,label\nb.png,1.000000e+00\n",
       }) {
    EXPECT_EQ(rows(text), (Lines{"a/x y.png=0", "b.png=1"})) << text;
    EXPECT_EQ(problems, Lines());
  }
}

TEST_F(LabelTables, EachBadRowIsNamedByItsLine) {
  EXPECT_EQ(rows("path,label\r\na,x\r\n\r\nb,\r\nc,d,x\r\na,y\r\ne,caf\xE9\r\n"), Lines{"a=x"});
  ASSERT_EQ(problems.size(), 4U);
  EXPECT_TRUE(contains(problems[0], R"(t.csv:4: the row has no "label")"));
  EXPECT_TRUE(contains(problems[1], "t.csv:5: the row has 3 cells but the header 2"));
  EXPECT_TRUE(contains(problems[2], R"(t.csv:6: a is labelled "y" here but "x" above)"));
  EXPECT_TRUE(contains(problems[3], "t.csv:7: the row is not UTF-8"));
}

TEST_F(LabelTables, AnUnclearTableIsRefusedWithTheCause) {
  EXPECT_TRUE(contains(refusal("id;label\na;0"),
                       R"(set path_column to one of the header's names: "id", "label")"));
  EXPECT_TRUE(contains(refusal("path,file,label\na,b,0"), R"(both "path" and "file")"));
  EXPECT_EQ(rows("path,file,label\na,b,0", "File"), Lines{"b=0"});
  EXPECT_TRUE(contains(refusal("path,label,note\na,0,\"x\nb,1,\"y\"\n"), "t.csv:2: a quote"));
  EXPECT_TRUE(contains(refusal("path,label\na,\"0"), "t.csv:2: a quote"));
  EXPECT_TRUE(contains(refusal("\xFF\xFEp\0a\0"s), "not UTF-8"));
  EXPECT_TRUE(contains(refusal("\n"), "is empty"));
  EXPECT_TRUE(contains(refusal("path,label\n"), "lists no images"));
}

TEST_F(LabelTables, OneHotColumnsNeedOneMarkInEachRow) {
  EXPECT_EQ(rows("path,cat,dog\na,1,\nb,FALSE,True\nc,1,1\nd,0,0"), (Lines{"a=cat", "b=dog"}));
  ASSERT_EQ(problems.size(), 2U);
  EXPECT_TRUE(contains(problems[0], R"(t.csv:4: the row is marked "cat" and "dog")"));
  EXPECT_TRUE(contains(problems[1], "t.csv:5: the row has a 1 in none"));
  EXPECT_TRUE(contains(refusal("path,age,cat,dog\na,1,0,0\nb,7,0,1"), "a list of one-hot columns"));
  EXPECT_EQ(read_label_table({folder / "t.csv", "", {"cat", "dog"}}, problems).at(0).label, "dog");
}

TEST_F(LabelTables, ATableOrRowPastTheLimitIsRefused) {
  EXPECT_TRUE(contains(refusal(std::string(Index{1} << 21, ',')), "longer than the limit"));
  std::filesystem::resize_file(folder / "t.csv", Index{1} << 29);
  EXPECT_TRUE(
      contains(message_of<InputError>([&] { read_label_table({folder / "t.csv"}, problems); }),
               "the limit is 268435456"));
}

TEST_F(LabelTables, AnyQuotedLabelComesBackAndAnyTextIsSurvived) {
  constexpr std::string_view kAwkward = "a1,;\t\"\n\\ ";
  Random random(1, "table");
  for (int trial = 0; trial < 100; ++trial) {
    std::string label = "<";
    std::string doubled = "<";
    for (Index i = random.below(12); i > 0; --i) {
      label += kAwkward[random.below(kAwkward.size())];
      doubled.append(label.back() == '"' ? 2 : 1, label.back());
    }
    EXPECT_EQ(rows("path,label\nx,\"" + doubled + ">\""), Lines{"x=" + label + ">"});
    EXPECT_NO_THROW(refusal("path,label\n" + label));
  }
}

}  // namespace
}  // namespace tutti::test
