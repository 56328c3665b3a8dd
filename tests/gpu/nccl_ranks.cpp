// A known-answer NCCL sum between two ranks: tutti_nccl_ranks TICKET_FILE RANK...
// Each rank named here is a thread, so two processes can run one each. Rank 0 writes the ticket.
// With no arguments, it prints how many GPUs it can use.
#include <future>
#include <thread>

#include "core/files.h"
#include "cuda/backend.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

constexpr Index kCount = Index{1} << 20;

/// Uses the high bits and the sign, which a sum of floats or of 32-bit halves would get wrong.
std::int64_t pattern(Index i, Index factor) { return factor * ((i - 1000) * (Index{1} << 40) + i); }

void run_rank(const CudaBackend& cuda, int rank, const std::string& ticket) {
  const auto [device, link] = cuda.join(rank % cuda.gpu_count(), rank, 2, ticket, {});
  device->enter();
  std::vector<std::int64_t> values(kCount);
  for (Index i = 0; i < kCount; ++i) values[i] = pattern(i, rank + 1);
  const Buffer buffer = device->allocate(bytes_of<std::int64_t>(kCount));
  const auto stream = device->make_stream();
  stream->write(buffer.as<void>(), values.data(), buffer.bytes());
  try {
    link->connect();
    link->all_reduce({buffer.as<std::int64_t>(), values.size()}, *stream);
    link->wait(*stream);
    stream->read(values.data(), buffer.as<void>(), buffer.bytes());
    link->disconnect();
  } catch (...) {
    link->abandon();
    throw;
  }
  for (Index i = 0; i < kCount; ++i) {
    if (values[i] != pattern(i, 3)) throw Error("rank {}: value {} of the sum is wrong", rank, i);
  }
  fmt::print("rank {} on {}: all {} sums are right\n", rank, device->name(), kCount);
}

void run(const std::vector<std::string>& arguments) {
  const CudaSearch search = find_cuda();
  if (search.backend == nullptr) throw Error("{}", search.reason);
  if (arguments.empty()) return fmt::print("{}\n", search.backend->gpu_count());
  const Path file = arguments.at(0);
  if (arguments.at(1) == "0") write_file(file, search.backend->make_ticket());
  for (int tries = 0; tries < 300 && !exists(file); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  std::vector<std::future<void>> ranks;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    ranks.push_back(std::async(std::launch::async, run_rank, std::cref(*search.backend),
                               std::stoi(arguments[i]), read_file(file, 1024)));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

}  // namespace
}  // namespace tutti::test

int main(int argc, char** argv) {
  try {
    tutti::test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
