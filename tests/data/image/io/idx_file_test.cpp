#include "data/image/io/idx_file.h"

#include <zlib.h>

#include "core/error.h"
#include "support/image_bytes.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

class IdxFile : public testing::Test {
 protected:
  std::string gzipped(const std::string& bytes) const {
    gzFile file = gzopen((folder / "made").c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return folder.read("made");
  }
  IdxImages read(const std::string& bytes) const { return IdxImages(folder.write("x", bytes)); }
  std::string refusal(const std::string& bytes) const {
    return message_of<InputError>([&] { read(bytes); });
  }

  ScratchFolder folder;
  std::string plain = idx_bytes({2, 1, 2}, {0, 0, 51, 255});
};

TEST_F(IdxFile, PlainAndGzippedReadTheSame) {
  for (const std::string& bytes : {plain, gzipped(plain)}) {
    EXPECT_EQ(read(bytes).count(), 2);
    EXPECT_EQ(read(bytes).image(1, 1), (Image{{1, 2}, 1, {0.2, 1}}));
  }
  EXPECT_EQ(read(idx_bytes({1, 1, 1, 3}, {0, 51, 255})).image(0, 3).values, (Samples{0, 0.2, 1}));
}

TEST_F(IdxFile, EveryCutIsRefusedAndNoChangedByteIsMisread) {
  const std::string packed = gzipped(plain);
  for (std::size_t i = 0; i < packed.size(); ++i) {
    EXPECT_TRUE(contains(refusal(packed.substr(0, i)), "/x")) << i;
    EXPECT_TRUE(contains(refusal(plain.substr(0, i % plain.size())), "cut short")) << i;
    std::string changed = packed;
    changed[i] = static_cast<char>(~changed[i]);
    if (contains(refusal(changed), "/x")) continue;
    EXPECT_EQ(read(changed).image(1, 1).values, (Samples{0.2, 1})) << i;
  }
}

TEST_F(IdxFile, AWrongHeaderIsRefusedWithTheCause) {
  EXPECT_TRUE(contains(refusal(idx_bytes({2}, {0, 1})), "swapped"));
  EXPECT_TRUE(contains(refusal(plain + "x"), "longer than its header"));
  EXPECT_TRUE(contains(refusal(idx_bytes({1 << 20, 1 << 10, 1 << 10}, {})), "tutti takes 1 to"));
  EXPECT_TRUE(contains(refusal("path,label"), "not an IDX file"));
}

}  // namespace
}  // namespace tutti::test
