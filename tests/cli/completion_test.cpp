// tests/install/shells tries the scripts that ask these questions.
#include <sstream>

#include "support/program.h"

namespace tutti::test {
namespace {

/// Without the help, on one line.
std::string completed(const std::string& words) {
  const ScratchFolder folder;
  std::istringstream answer(run_tutti(folder, "__complete " + words).out);
  std::string text;
  for (std::string line; std::getline(answer, line);) {
    text += text.empty() ? "" : " ";
    text += line.substr(0, line.find('\t'));
  }
  return text;
}

TEST(Completion, OffersCommandsOptionsAndChoices) {
  EXPECT_EQ(completed("tr"), "words train");
  EXPECT_EQ(completed("--v"), "words --version");
  EXPECT_EQ(completed("train --re"), "words --resume --replicas");
  EXPECT_EQ(completed("train a.toml --device ''"), "words auto cpu cuda");
  EXPECT_EQ(completed("train --device=c"), "words cpu cuda");
  EXPECT_EQ(completed("init qu"), "words quickstart");
  EXPECT_TRUE(contains(completed("train a.toml ''"), " --resume "));
}

TEST(Completion, KnowsWhereAFileOrAFolderBelongs) {
  EXPECT_EQ(completed("train --resume --set a=1 --device cpu ''"), "files");
  EXPECT_EQ(completed("train --out ''"), "folders");
  EXPECT_EQ(completed("enhance model - b.wav ''"), "files");
  EXPECT_EQ(completed("enhance --out ''"), "files");
  EXPECT_EQ(completed("compare a b ''"), "folders");
  EXPECT_EQ(completed("check -- -"), "files");
  for (const char* nothing : {"train --replicas ''", "train --resume=", "other x", "train --x=y"}) {
    EXPECT_EQ(completed(nothing), "words");
  }
}

}  // namespace
}  // namespace tutti::test
