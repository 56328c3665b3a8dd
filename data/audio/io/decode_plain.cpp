#include <sndfile.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "data/audio/io/audio_decoder.h"

namespace tutti::data {
namespace {

class PlainDecoder final : public AudioDecoder {
 public:
  PlainDecoder(InputFile file, const PlainSamples& samples)
      : file_(std::move(file)), samples_(samples), rest_(samples.place) {
    const Index width = samples.width;
    if (samples.channels < 1 ||
        (samples.floats ? width != 4 && width != 8 : width < 1 || width > 8)) {
      throw InputError("{} has a damaged header, with {} channels of {} bytes",
                       file_.path().string(), samples.channels, width);
    }
    info = {
        .rate = samples.rate, .channels = samples.channels, .format = samples.container | coding()};
  }

  void measure() override { info.frames = rest_.count / frame_bytes(); }

  Index approach(Index frame, const AudioInfo& /*known*/) override {
    const Index bytes = std::min(frame * frame_bytes(), rest_.count);
    rest_ = {rest_.first + bytes, rest_.count - bytes};
    return frame;
  }

  Index read(std::span<float> values) override {
    const Index frames = std::min(std::ssize(values) / info.channels, rest_.count / frame_bytes());
    const std::string bytes = file_.read({rest_.first, frames * frame_bytes()});
    for (Index i = 0; i < frames * info.channels; ++i) {
      values[i] = value_of({&bytes[i * samples_.width], static_cast<std::size_t>(samples_.width)});
    }
    approach(frames, info);
    return frames;
  }

 private:
  Index frame_bytes() const { return samples_.width * samples_.channels; }
  bool is_unsigned() const { return samples_.width == 1 && samples_.container != SF_FORMAT_CAF; }

  /// The nearest that libsndfile can write.
  int coding() const {
    if (samples_.floats) return samples_.width == 4 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
    constexpr std::array kIntegers{SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    return is_unsigned() ? SF_FORMAT_PCM_U8 : kIntegers[std::min<Index>(samples_.width, 4) - 1];
  }

  float value_of(std::string_view bytes) const {
    const std::uint64_t bits = unsigned_in(bytes, samples_.big_endian);
    if (samples_.floats) {
      return samples_.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                 : static_cast<float>(std::bit_cast<double>(bits));
    }
    const std::uint64_t top = (is_unsigned() ? bits ^ 0x80U : bits) << (64 - 8 * samples_.width);
    return static_cast<float>(static_cast<Index>(top)) * 0x1p-63F;
  }

  InputFile file_;
  PlainSamples samples_;
  Range rest_;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_plain(const InputFile& file, const PlainSamples& samples) {
  return std::make_unique<PlainDecoder>(file, samples);
}

}  // namespace tutti::data
