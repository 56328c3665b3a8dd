#include "core/files.h"

#include <fstream>

#include "core/error.h"
#include "core/terminal.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(Files, AFailedWriteLeavesTheOldFileWholeAndNothingElse) {
  const ScratchFolder folder;
  const Path file = folder.write("model", "old");
  const auto fail_halfway = [](const Path& partial) {
    std::ofstream(partial) << "ne";
    throw Error("the disk is full");
  };
  EXPECT_EQ(message_of<Error>([&] { replace_file(file, fail_halfway); }), "the disk is full");
  EXPECT_EQ(folder.read("model"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AFilePastItsLimitIsRefused) {
  const ScratchFolder folder;
  const Path file = folder.write("big", "12345");
  EXPECT_TRUE(contains(message_of<InputError>([&] { read_file(file, 4); }), "the limit is 4"));
}

TEST(Terminal, ControlCharactersAreSpelledOut) {
  EXPECT_EQ(printable("a\033[2Jé\r.wav"), "a\\x1b[2Jé\\x0d.wav");
}

}  // namespace
}  // namespace tutti::test
