#include "data/corpus/file_index.h"

#include <sys/stat.h>

#include <atomic>

#include "core/error.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

class CachedIndex : public testing::Test {
 protected:
  /// How many files had to be read. A file's fact is its size, and an empty one is bad.
  int reads(FileIndex& index, const std::string& kind = "size") {
    std::atomic<int> count = 0;
    findings = index.find(paths, kind, [&](const Path& path) -> FileIndex::Facts {
      ++count;
      if (file_size(path) == 0) throw InputError("empty");
      return {static_cast<Index>(file_size(path))};
    });
    return count;
  }
  int reads(FileIndex::Use use = FileIndex::Use::Trust, const std::string& kind = "size") {
    FileIndex index(folder / "cache", use);
    return reads(index, kind);
  }

  ScratchFolder folder;
  std::vector<std::string> paths{folder.write("d/a", "1"), folder.write("d/b", "22"),
                                 folder.write("d/c", "")};
  std::vector<FileIndex::Finding> findings;
};

TEST_F(CachedIndex, OnlyChangedAndBadFilesAreReadAgain) {
  EXPECT_EQ(reads(), 3);
  EXPECT_EQ(reads(), 1);
  EXPECT_EQ(findings[1].facts, FileIndex::Facts{2});
  EXPECT_EQ(findings[2].problem, "empty");
  folder.write("d/b", "333");
  folder.write("d/c", "4444");
  EXPECT_EQ(reads(), 2);
  EXPECT_EQ(reads(), 0);
  EXPECT_EQ(findings[1].facts, FileIndex::Facts{3});
  EXPECT_EQ(reads(FileIndex::Use::Renew), 3);
  EXPECT_EQ(reads(FileIndex::Use::Trust, "another kind"), 3);
}

TEST_F(CachedIndex, ADamagedOrUnwritableIndexCostsOnlyTime) {
  reads();
  const std::string name =
      "cache" / std::filesystem::directory_iterator(folder / "cache")->path().filename();
  const std::string whole = folder.read(name);
  for (std::size_t at = 0; at < whole.size(); at += 7) {
    std::string damaged = whole;
    ++damaged[at];
    folder.write(name, at % 2 == 0 ? damaged : whole.substr(0, at));
    EXPECT_EQ(reads(), 3) << at;
  }
  FileIndex blocked(folder / "d/a/cache", FileIndex::Use::Trust);
  EXPECT_EQ(reads(blocked), 3);
  EXPECT_EQ(findings[0].facts, FileIndex::Facts{1});
}

TEST_F(CachedIndex, AnotherProcessTakesOverWhatWasFound) {
  FileIndex leader;
  FileIndex follower;
  reads(leader);
  follower.add(leader.bytes());
  EXPECT_EQ(reads(follower), 1);
  EXPECT_EQ(follower.content_hash(paths[0], stamp_of(paths[0])),
            content_hash_of(InputFile(paths[0])));
  EXPECT_EQ(follower.content_hash(paths[0], stamp_of(paths[1])), std::nullopt);
}

TEST_F(CachedIndex, APipeOrADeadLinkIsAProblemAndNoWait) {
  paths = {folder / "pipe", folder / "link"};
  ::mkfifo(paths[0].c_str(), 0600);
  create_symlink(folder / "absent", paths[1]);
  EXPECT_EQ(reads(), 0);
  EXPECT_TRUE(contains(findings[0].problem, "not a regular file"));
  EXPECT_TRUE(contains(findings[1].problem, "No such file"));
}

}  // namespace
}  // namespace tutti::test
