// libFuzzer's way into the parser that TUTTI_PARSER names. The first argument is its corpus.
#include "../parsers/parsers.h"
#include "core/terminal.h"

namespace {

const tutti::test::Parser& chosen_parser() {
  const char* name = std::getenv("TUTTI_PARSER");
  static const tutti::test::Parser parser = tutti::test::parsers().at(name != nullptr ? name : "");
  return parser;
}

const tutti::test::ScratchFolder& scratch() {
  static const tutti::test::ScratchFolder folder;
  return folder;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** arguments) {
  tutti::mute_notices();
  const tutti::Path corpus = (*arguments)[1];
  if (!is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& sample : chosen_parser().samples(scratch())) {
    tutti::write_file(corpus / ("sample-" + std::to_string(++number)), sample);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  chosen_parser().accepts(scratch(), {bytes, count});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
