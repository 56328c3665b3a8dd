#include "support/samples.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>

#include "core/error.h"
#include "core/random.h"
#include "data/audio/io/audio_writer.h"

namespace tutti::test {

Samples uniform_noise(Index count, std::uint64_t seed, double amplitude) {
  Samples values(count);
  Random(seed, "test").fill_uniform(values, -amplitude, amplitude);
  return values;
}

Samples sine(Index count, double cycles_per_sample, double amplitude) {
  Samples values(count);
  for (Index i = 0; i < count; ++i) {
    const double phase = 2 * std::numbers::pi * cycles_per_sample * static_cast<double>(i);
    values[i] = static_cast<float>(amplitude * std::sin(phase));
  }
  return values;
}

std::pair<Samples, Samples> swelling_noise(Index rate) {
  std::minstd_rand speech(1);
  std::minstd_rand noise(12345);
  const auto draw = [](std::minstd_rand& from) { return from() / 2147483647.0 - 0.5; };
  Samples clean(rate * 3 / 2);
  Samples noisy(clean.size());
  for (Index i = 0; i < std::ssize(clean); ++i) {
    const double swell = std::sin(6 * std::numbers::pi * static_cast<double>(i) / rate) + 0.5;
    clean[i] = static_cast<float>(draw(speech) * std::max(0.0, swell));
    noisy[i] = static_cast<float>(clean[i] + 0.5 * draw(noise));
  }
  return {clean, noisy};
}

testing::AssertionResult all_near(std::span<const float> got, std::span<const float> wanted,
                                  double tolerance) {
  if (got.size() != wanted.size()) {
    return testing::AssertionFailure() << got.size() << " values, not " << wanted.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::abs(got[i] - wanted[i]) <= tolerance) continue;
    return testing::AssertionFailure()
           << "value " << i << " is " << got[i] << ", not " << wanted[i];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in: " << text;
}

Path fixture(const std::string& name) {
  // Both the build folder and the bundle have them beside bin/.
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "fixtures" /
         name;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tutti-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw Error("cannot make {}", name);
  path_ = std::filesystem::canonical(name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path ScratchFolder::write(const std::string& name, const std::string& text) const {
  write_file(path_ / name, text);
  return path_ / name;
}

Path ScratchFolder::write(const std::string& name, const Audio& audio) const {
  const AudioInfo like{.rate = audio.rate,
                       .channels = std::ssize(audio.channels),
                       .format = name.ends_with(".wav") ? SF_FORMAT_FLOAT : SF_FORMAT_PCM_16};
  write_audio(path_ / name, audio, output_format(name, like));
  return path_ / name;
}

std::string ScratchFolder::read(const std::string& name) const {
  return read_file(path_ / name, Index{1} << 30);
}

void ScratchFolder::write_pairs(const std::string& folder,
                                const std::vector<Index>& lengths) const {
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const Samples clean = sine(lengths[i], 0.01 + 0.003 * static_cast<double>(i));
    Samples noisy = uniform_noise(lengths[i], i, 0.3);
    std::ranges::transform(noisy, clean, noisy.begin(), std::plus());
    write(fmt::format("{}/clean/{}.wav", folder, i), clean);
    write(fmt::format("{}/noisy/{}.wav", folder, i), noisy);
  }
}

}  // namespace tutti::test
