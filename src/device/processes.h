// The processes that a launcher such as mpirun has started for one job, with one replica in each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tutti {

class Processes {
 public:
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Among the processes of this host.
  virtual int local_rank() const = 0;

  // Collectives, in host memory, of under 2^31 values. They wait without a time limit.
  virtual void all_reduce(std::span<std::int64_t> values) = 0;
  virtual void broadcast(std::span<char> bytes, int from) = 0;

  struct Message {
    int from;
    std::string text;
  };
  // These never wait, and a second thread may call them during a collective.
  virtual void post(int to, std::string text) = 0;
  virtual std::optional<Message> receive() = 0;

  /// The last call of every process.
  virtual void finish() = 0;
  /// Ends all processes.
  virtual void abort(int status) = 0;

 protected:
  ~Processes() = default;
};

}  // namespace tutti

/// The one exported symbol of the MPI module. It starts MPI.
extern "C" [[gnu::visibility("default")]] tutti::Processes* tutti_join_processes();
