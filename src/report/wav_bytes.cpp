#include "report/wav_bytes.h"

#include <algorithm>
#include <cmath>

namespace tutti {

std::string wav_bytes(const Audio& audio) {
  const Index frames = std::ssize(audio.channels.at(0));
  const Index frame_bytes = 2 * std::ssize(audio.channels);
  std::string file = "RIFF";
  const auto put = [&](Index value, int bytes) {
    for (int i = 0; i < bytes; ++i) file += static_cast<char>(value >> (8 * i));
  };
  put(36 + frames * frame_bytes, 4);
  file += "WAVEfmt ";
  put(16, 4);  // the size of this chunk
  put(1, 2);   // PCM
  put(std::ssize(audio.channels), 2);
  put(audio.rate, 4);
  put(audio.rate * frame_bytes, 4);
  put(frame_bytes, 2);
  put(16, 2);  // bits
  file += "data";
  put(frames * frame_bytes, 4);
  for (Index i = 0; i < frames; ++i) {
    for (const Samples& channel : audio.channels) {
      const float value = std::clamp(32768 * channel[i], -32768.0F, 32767.0F);
      put(std::isnan(value) ? 0 : std::lround(value), 2);
    }
  }
  return file;
}

}  // namespace tutti
