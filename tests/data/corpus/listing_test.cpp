#include "data/corpus/listing.h"

#include "core/error.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

using Names = std::vector<std::string>;

class Listing : public testing::Test {
 protected:
  Listing() {
    for (const char* name : {"b.WAV", "a.flac", "p1/x y.wav", "p1/deep/z.wav", "._a.flac",
                             ".git/c.wav", "notes.txt", "Thumbs.db"}) {
      folder.write("set [1]/"s + name, "");
    }
  }

  Names names(const std::string& source) const {
    Names found;
    for (const ListedFile& file : list_corpus_audio({folder / source})) found.push_back(file.name);
    return found;
  }

  ScratchFolder folder;
};

TEST_F(Listing, AFolderGivesItsAudioSortedAndIgnoresLinkLoops) {
  std::filesystem::create_directory_symlink("..", folder / "set [1]/p1/up");
  EXPECT_EQ(names("set [1]/"), (Names{"a.flac", "b.WAV", "p1/deep/z.wav", "p1/x y.wav"}));
}

TEST_F(Listing, LinksGiveEachFileOnceAndSystemFoldersNone) {
  using std::filesystem::create_symlink;
  for (const char* name : {"c/a/語 (1).wav", "c/b/é.wav", "c/.store/h.wav", "c/@eaDir/t.wav",
                           "c/$RECYCLE.BIN/r.wav", "elsewhere/e.wav"}) {
    folder.write(name, "");
  }
  create_symlink("../b", folder / "c/a/to-b");
  create_symlink("../a", folder / "c/b/to-a");
  create_symlink("../..", folder / "c/a/above");
  create_symlink("self.wav", folder / "c/self.wav");
  create_symlink(".store", folder / "c/shown");
  create_symlink("../elsewhere", folder / "c/out");
  create_symlink("../elsewhere/e.wav", folder / "c/f.wav");
  EXPECT_EQ(names("c"), (Names{"a/語 (1).wav", "b/é.wav", "f.wav", "out/e.wav", "shown/h.wav"}));
}

TEST_F(Listing, AListReadsTheSameHoweverItWasSaved) {
  const std::vector<std::pair<std::string, std::string>> lists{
      {"l.TXT", "\"set [1]\\a.flac\"\r'./set [1]/p1/x y.wav'\r"},
      {"l.csv",
       "\xEF\xBB\xBFMy takes\r\n\r\n;Notes;File Name\r\n0;\"a;b\";set [1]\\a.flac\r\n;;\r\n"
       "1;;set [1]/p1/x y.wav\r\n"},
      {"joined.txt", "\xEF\xBB\xBFset [1]/a.flac\n\xEF\xBB\xBFset [1]/p1/x y.wav"},
      {"l.tsv", "id\tpath\n1\tset [1]/p1/x y.wav\n2\tset [1]/a.flac"},
      {"l.json", "\xEF\xBB\xBF[[\"set [1]\\\\a.flac\", 1.0],\r\n[\"set [1]/p1/x y.wav\", 2]]"}};
  for (const auto& [name, text] : lists) {
    folder.write(name, text);
    EXPECT_EQ(names(name), (Names{"a.flac", "p1/x y.wav"})) << name;
  }
  folder.write("bare.csv", "set [1]/a.flac\n");
  EXPECT_TRUE(contains(message_of<InputError>([&] { names("bare.csv"); }), "no column is named"));
}

TEST_F(Listing, AGlobMatchesFolderByFolder) {
  EXPECT_EQ(names("set [1]/*/*.wav"), Names{"p1/x y.wav"});
  EXPECT_EQ(names("set [1]/**/*.wav"), (Names{"b.WAV", "p1/deep/z.wav", "p1/x y.wav"}));
  EXPECT_EQ(names("set [1]/p?"), (Names{"p1/deep/z.wav", "p1/x y.wav"}));
}

TEST_F(Listing, AListMayComeFromWindows) {
  folder.write("files.txt", "\xEF\xBB\xBFset [1]/p1/x y.wav \r\n\r\n# a note\r\nset [1]/a.flac");
  EXPECT_EQ(names("files.txt"), (Names{"a.flac", "p1/x y.wav"}));
}

TEST_F(Listing, NothingToListIsAnError) {
  EXPECT_TRUE(contains(message_of<InputError>([&] { names("absent"); }), "absent does not exist"));
  EXPECT_TRUE(contains(message_of<InputError>([&] { names("set [1]/*.mp3"); }), "no audio files"));
}

}  // namespace
}  // namespace tutti::test
