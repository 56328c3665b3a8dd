// Seeded signals, scratch folders, and comparisons.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "core/floats.h"
#include "data/audio/io/audio_file.h"
#include "support/parts.h"

namespace tutti::test {

using std::string_literals::operator""s;  // NOLINT(misc-unused-using-decls)

Samples uniform_noise(Index count, std::uint64_t seed, double amplitude = 1);
Samples sine(Index count, double cycles_per_sample, double amplitude = 0.5);
/// Noise that swells and pauses three times a second, alone and in steady noise. The generator is
/// simple enough to repeat in Python.
std::pair<Samples, Samples> swelling_noise(Index rate);

/// No value differs by more than `tolerance`, and none is NaN.
testing::AssertionResult all_near(std::span<const float> got, std::span<const float> wanted,
                                  double tolerance);

testing::AssertionResult contains(const std::string& text, const std::string& part);

/// The message of the `E` that `work` throws; or, failing that, a note that none was thrown.
template <class E>
std::string message_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// tests/fixtures, wherever the tests run.
Path fixture(const std::string& name);

class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }
  Path operator/(const std::string& name) const { return path_ / name; }

  Path write(const std::string& name, const std::string& text) const;
  /// As floats in a .wav, and with 16 bits in any other container.
  Path write(const std::string& name, const Audio& audio) const;
  Path write(const std::string& name, const Samples& mono) const {
    return write(name, Audio{8000, {mono}});
  }
  std::string read(const std::string& name) const;

  /// `folder`/clean and `folder`/noisy: tones in noise, one file for each length.
  void write_pairs(const std::string& folder, const std::vector<Index>& lengths) const;

 private:
  Path path_;
};

}  // namespace tutti::test
