#include "core/random.h"
#include "parsers.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

std::string mutated(std::string bytes, Random& random) {
  constexpr std::array kWords{
      "\"", ",", "\n", "-1", "1e300", "99999999999", "[", "null", "\xFF\xFF\xFF\x7F"};
  for (Index left = 1 + random.below(3); left > 0 && !bytes.empty(); --left) {
    const Index at = random.below(std::ssize(bytes));
    switch (random.below(5)) {
      case 0:
        bytes[at] = static_cast<char>(random.below(256));
        break;
      case 1:
        bytes.erase(at, 1 + random.below(random.below(4) == 0 ? 1000 : 4));
        break;
      case 2:
        bytes.insert(at, bytes.substr(random.below(std::ssize(bytes)), random.below(16)));
        break;
      case 3:
        bytes.replace(at, random.below(5), kWords[random.below(kWords.size())]);
        break;
      default:
        // Numbers are where sizes and counts are.
        bytes.replace(std::min(bytes.find_first_of("0123456789", at), bytes.size()), 1,
                      kWords[3 + random.below(3)]);
    }
  }
  return bytes;
}

class ParserProperty : public testing::TestWithParam<const char*> {};

TEST_P(ParserProperty, AChangedInputIsReadConsistentlyOrRefused) {
  const ScratchFolder folder;
  const Parser parser = parsers().at(GetParam());
  const std::vector<std::string> samples = parser.samples(folder);
  for (const std::string& sample : samples) parser.parse(folder, sample);
  int refused = 0;
  constexpr int kTrials = 1000;
  for (int trial = 0; trial < kTrials; ++trial) {
    SCOPED_TRACE(trial);
    Random random(1, GetParam(), 0, trial);
    refused += parser.accepts(folder, mutated(samples[trial % samples.size()], random)) ? 0 : 1;
  }
  EXPECT_GT(refused, 20);
  EXPECT_LT(refused, kTrials);
}

INSTANTIATE_TEST_SUITE_P(, ParserProperty,
                         testing::Values("model", "checkpoint", "idx", "table", "list", "audio"),
                         [](const auto& each) { return std::string(each.param); });

}  // namespace
}  // namespace tutti::test
