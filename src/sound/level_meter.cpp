#include "sound/level_meter.h"

#include <cmath>

namespace tutti {

void LevelMeter::Moments::add(double sample) {
  if (count++ == 0) origin = sample;
  sum += sample - origin;
  squares += (sample - origin) * (sample - origin);
}

LevelMeter::LevelMeter(Index channels, Index rate)
    : block_length_(2 * rate / 5), channels_(channels) {}

void LevelMeter::add(const Channels& frames) {
  const Samples mix = mixed_down(frames);
  for (std::size_t t = 0; t < mix.size(); ++t) {
    mix_.add(mix[t]);
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      channels_[c].whole.add(frames[c][t]);
      channels_[c].block.add(frames[c][t]);
    }
    if (channels_.front().block.count < static_cast<double>(block_length_)) continue;
    powers_.push_back(static_cast<float>(block_power()));
    for (Channel& channel : channels_) channel.block = {};
  }
}

double LevelMeter::block_power() const {
  double power = 0;
  for (const Channel& each : channels_)
    power += each.block.energy() / std::max(each.block.count, 1.0);
  return power / static_cast<double>(channels_.size());
}

double LevelMeter::deviation() const {
  return std::sqrt(mix_.energy() / std::max(mix_.count - 1, 1.0));
}

std::optional<double> LevelMeter::level_db() const {
  constexpr double kSilence = 1e-14;
  std::vector<float> powers = powers_;
  if (channels_.front().block.count > 1) powers.push_back(static_cast<float>(block_power()));
  const auto mean_above = [&](double gate) {
    double sum = 0;
    double count = 0;
    for (const double power : powers) {
      if (power >= gate) sum += power, ++count;
    }
    return sum / std::max(count, 1.0);
  };
  const double power = mean_above(mean_above(0) / 10);
  return power > kSilence ? std::optional(10 * std::log10(power)) : std::nullopt;
}

}  // namespace tutti
