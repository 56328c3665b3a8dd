#include "engine/distributed/collectives.h"

#include <algorithm>

#include "core/heartbeat.h"
#include "device/launch.h"
#include "engine/guards/checksum_kernels.h"
#include "engine/step/header_kernels.h"

namespace tutti::engine {
namespace {

std::int64_t wrapping_total(std::span<const std::int64_t> values) {
  std::int64_t total = 0;
  for (const std::int64_t value : values) add_exactly(&total, value);
  return total;
}

}  // namespace

void queue_checksum(Stream& stream, const void* data, Index bytes, std::int64_t* lanes) {
  constexpr Index kBlock = FoldBlocks::kRows * kChecksumLanes;
  const auto* words = static_cast<const std::uint64_t*>(data);
  const Index count = bytes / bytes_of<std::uint64_t>(1);
  const Index rest = count % kBlock;
  launch(stream, FoldBlocks{words, lanes}, {count / kBlock, kChecksumLanes});
  launch(stream, FoldRest{words + count - rest, lanes, rest}, std::min(rest, kChecksumLanes));
}

Collectives::Collectives(const Placement& placement, const std::vector<std::string>& names)
    : device_(*placement.device),
      communicator_(*placement.communicator),
      names_(names),
      stream_(device_.make_stream()),
      aside_(device_.make_stream()) {}

void Collectives::connect() {
  // A GPU loads a kernel on its first use, which must not fall beside a collective.
  exchange_ = device_.allocate(bytes_of<std::int64_t>(4096));
  stream_->zero(exchange_.as<void>(), exchange_.bytes());
  launch(*stream_, StoreWord{exchange_.as<std::int64_t>(), 0}, 1);
  queue_checksum(*stream_, exchange_.as<std::int64_t>() + kChecksumLanes, exchange_.bytes() / 3,
                 exchange_.as<std::int64_t>());
  {
    const Waiting waiting("the connection of the replicas");
    communicator_.connect();
  }
  if (size() == 1) return;
  for (const Link link : {Link::First, Link::Second}) {
    if (link == Link::Second && !communicator_.has_second_link()) break;
    // Short and long messages take different paths.
    test_all_reduce(4, link);
    test_all_reduce(ceil_div(Index{1} << 18, size() + 1), link);
  }
}

// Each replica alone fills one piece, which shows whose values go astray. All add into the last.
void Collectives::test_all_reduce(Index piece, Link link) {
  const auto pattern = [](Index i, Index factor) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U *
                                     static_cast<std::uint64_t>(factor));
  };
  Words values(piece * (size() + 1));
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (i / piece == rank() || i / piece == size()) values[i] = pattern(i, rank() + 1);
  }
  values = unchecked_all_reduce(std::move(values), "the self-test's sum", link);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index sender = i / piece;
    if (values[i] == pattern(i, sender < size() ? sender + 1 : sender * (sender + 1) / 2)) continue;
    throw TrainingFault(
        "self-test: a sum with a known answer is wrong on {}, first in the values from {}. {}",
        names_[rank()], sender < size() ? names_[sender] : "all replicas", kLinkAdvice);
  }
}

void Collectives::disconnect() {
  const Waiting waiting("the last barrier of the replicas");
  communicator_.thread_barrier();
  communicator_.disconnect();
}

void Collectives::thread_barrier(const char* name) {
  const Waiting waiting(name);
  communicator_.thread_barrier();
}

void Collectives::queue_all_reduce(std::span<std::int64_t> values, const char* name,
                                   Index unchecked) {
  queue_all_reduce(values, name, unchecked, Link::First);
}

void Collectives::queue_all_reduce_aside(std::span<std::int64_t> values, const char* name) {
  queue_all_reduce(values, name, 0, Link::Second);
}

void Collectives::queue_all_reduce(std::span<std::int64_t> values, const char* name,
                                   Index unchecked, Link link) {
  Stream& stream = link == Link::First ? *stream_ : *aside_;
  const auto add_checksum = [&, checked = values.subspan(unchecked)](std::int64_t* lanes) {
    if (lanes == nullptr || size() == 1) return;
    queue_checksum(stream, checked.data(), static_cast<Index>(checked.size_bytes()), lanes);
  };
  add_checksum(checksums_.sent);
  {
    const Waiting waiting(name);
    link == Link::First ? communicator_.all_reduce(values, stream)
                        : communicator_.all_reduce_aside(values, stream);
  }
  add_checksum(checksums_.received);
}

Words Collectives::read(std::span<const std::int64_t> values, const char* name) {
  const Waiting waiting(name);
  Words words(values.size());
  communicator_.wait(*stream_);
  stream_->read(words.data(), values.data(), static_cast<Index>(values.size_bytes()));
  return words;
}

void Collectives::corrupted(std::string_view name) const {
  throw TrainingFault("{} arrived corrupted on {}: it does not match its checksum. {}", name,
                      names_[rank()], kLinkAdvice);
}

Words Collectives::unchecked_all_reduce(Words values, const char* name, Link link) {
  const Index bytes = bytes_of<std::int64_t>(std::ssize(values));
  if (exchange_.bytes() < bytes) exchange_ = device_.allocate(bytes);
  const std::span shared(exchange_.as<std::int64_t>(), values.size());
  stream_->write(shared.data(), values.data(), bytes);
  queue_all_reduce(shared, name, std::ssize(shared), link);
  if (link == Link::Second) stream_->wait_for(*aside_);
  return read(shared, name);
}

Words Collectives::all_reduce(Words values, const char* name) {
  if (size() == 1) return values;
  // The one makes a message of nothing but zeros fail too.
  values.push_back(1);
  values.push_back(wrapping_total(values));
  values = unchecked_all_reduce(std::move(values), name);
  const std::int64_t checksum = values.back();
  values.pop_back();
  if (checksum != wrapping_total(values) || values.back() != size()) corrupted(name);
  values.pop_back();
  return values;
}

Words Collectives::all_gather(const Words& own, const char* name) {
  Words all(own.size() * size());
  std::ranges::copy(own, all.begin() + rank() * std::ssize(own));
  return all_reduce(std::move(all), name);
}

std::string Collectives::dissent(const Words& values) const {
  const auto votes = [&](std::int64_t value) { return std::ranges::count(values, value); };
  const auto usual = std::ranges::max_element(values, {}, votes);
  const auto odd = std::ranges::find_if(values, [&](auto value) { return value != *usual; });
  const std::string& name = names_.at(odd - values.begin());
  if (votes(*usual) == 1) return fmt::format("{} differs from {}", name, names_.front());
  return fmt::format("{} differs from {} others, which agree", name, votes(*usual));
}

}  // namespace tutti::engine
