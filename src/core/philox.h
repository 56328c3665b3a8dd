// The Philox generators of Salmon, Moraes, Dror and Shaw (2011), with ten rounds. They are constant
// expressions, so kernels can call them too.
#pragma once

#include <array>
#include <cstdint>

namespace tutti {

constexpr int kPhiloxRounds = 10;

constexpr std::array<std::uint32_t, 2> philox_2x32(std::array<std::uint32_t, 2> x,
                                                   std::uint32_t key) {
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const std::uint64_t a = std::uint64_t{0xd256d193} * x[0];
    x = {static_cast<std::uint32_t>(a >> 32U) ^ x[1] ^ key, static_cast<std::uint32_t>(a)};
    key += 0x9e3779b9;
  }
  return x;
}

constexpr std::array<std::uint32_t, 4> philox_4x32(std::array<std::uint32_t, 4> x,
                                                   std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const std::uint64_t a = std::uint64_t{0xd2511f53} * x[0];
    const std::uint64_t b = std::uint64_t{0xcd9e8d57} * x[2];
    x = {static_cast<std::uint32_t>(b >> 32U) ^ x[1] ^ key[0], static_cast<std::uint32_t>(b),
         static_cast<std::uint32_t>(a >> 32U) ^ x[3] ^ key[1], static_cast<std::uint32_t>(a)};
    key = {key[0] + 0x9e3779b9, key[1] + 0xbb67ae85};
  }
  return x;
}

}  // namespace tutti
