// Lengths of time, as people write and read them.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace tutti {

/// The seconds of "23h30m", "30 min", "1.5 hours", "2d" or "23:30:00". A number needs its unit.
std::optional<double> parse_duration(const std::string& text);

/// "45s", "3m07s", "2h05m".
std::string duration_text(double seconds);

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tutti
