// Loads numbered items ahead of their use, on background threads, and hands them over in order.
#pragma once

#include <deque>
#include <functional>
#include <future>

#include "core/denormals.h"
#include "core/index.h"

namespace tutti {

template <class Item>
class Prefetcher {
 public:
  /// Up to `ahead` items load at once.
  Prefetcher(Range numbers, int ahead, std::function<Item(Index)> load)
      : load_(std::move(load)), unstarted_(numbers.first), end_(numbers.end()) {
    for (int i = 0; i < ahead; ++i) start_one();
  }
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;

  /// Throws whatever loading this item threw.
  Item next() {
    std::future<Item> first = std::move(loading_.front());
    loading_.pop_front();
    start_one();
    return first.get();
  }

 private:
  void start_one() {
    if (unstarted_ == end_) return;
    loading_.push_back(std::async(std::launch::async, [this, number = unstarted_++] {
      flush_denormals_in_this_thread();
      return load_(number);
    }));
  }

  std::function<Item(Index)> load_;
  Index unstarted_;
  Index end_;
  /// Last, so that its threads end before the rest is destroyed.
  std::deque<std::future<Item>> loading_;
};

}  // namespace tutti
