#include <fmt/ranges.h>

#include <set>

#include "cli/device_flags.h"
#include "core/json.h"
#include "core/terminal.h"
#include "engine/distributed/collectives.h"
#include "engine/guards/self_test.h"

namespace tutti::cli {
namespace {

class Doctor final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "doctor", "List devices and libraries, and test the devices and their links",
        "These are the tests that `train` starts with. Exits with 3 if one fails. Under mpirun\n"
        "or srun, it tests the sum between the hosts.\n\nExample:\n  tutti doctor --device cuda"};
  }

  void declare(Arguments& arguments) override {
    devices_.declare_device(arguments);
    devices_.declare_count(arguments, "How many GPUs or threads to test (default: all)");
    arguments.json(json_);
  }

  void run() override {
    run::as_job(kTimeoutSeconds, [&](engine::Job& job) {
      const std::vector<Placement> placements = devices_.open_all(job);
      Json found = describe(placements, job);
      if (job.leads() && !json_) print_devices(found);
      job.run(placements, [&](const Placement& placement, std::shared_ptr<void>& state) {
        engine::self_test(placements, placement);
        const auto collectives = std::make_shared<engine::Collectives>(placement, job.names());
        state = collectives;
        collectives->connect();
        collectives->barrier("the end of the self-test");
        collectives->disconnect();
      });
      found["passed"] = tests_passed(placements, std::ssize(job.names()));
      if (!job.leads()) return;
      if (json_) return fmt::print("{}", to_text(found, 2));
      for (const Json& test : found["passed"])
        fmt::print("ok          {}\n", test.get<std::string>());
    });
  }

 private:
  static constexpr double kTimeoutSeconds = 60;

  Json describe(std::span<const Placement> placements, engine::Job& job) const {
    const run::Machine machine = devices_.agree_on_machine(placements, job);
    Json devices = Json::array();
    for (const Placement& placement : placements) {
      const Device& device = *placement.device;
      const Json own{{"name", device.name()},
                     {"model", device.model()},
                     {"memory_bytes", device.capacity()},
                     {"host", host_name()}};
      for (const std::string& each : job.all_gather(to_text(own, -1))) {
        devices.push_back(Json::parse(each));
      }
    }
    std::error_code error;
    const auto shared = std::filesystem::space("/dev/shm", error);
    return {{"build", machine.build},
            {"libraries", machine.libraries},
            {"arithmetic", machine.arithmetic},
            {"shared_memory_bytes", error ? 0 : shared.available},
            {"devices", devices}};
  }

  static void print_devices(const Json& found) {
    fmt::print("build       {}\nlibraries   {}\narithmetic  {}\n/dev/shm    {} free\n",
               found.value("build", ""),
               fmt::join(found["libraries"].get<std::vector<std::string>>(), ", "),
               found.value("arithmetic", ""), bytes_text(found["shared_memory_bytes"]));
    for (int rank = 0; const Json& device : found["devices"]) {
      fmt::print("replica {:<4}{} on {}: {}, {}\n", rank++, device.value("name", ""),
                 printable(device.value("host", "")), device.value("model", ""),
                 bytes_text(device["memory_bytes"]));
    }
    std::fflush(stdout);  // a test that hangs ends the process without that
  }

  static std::vector<std::string> tests_passed(std::span<const Placement> placements,
                                               Index replicas) {
    std::set<const Device*> devices;
    for (const Placement& placement : placements) devices.insert(placement.device.get());
    const Index links = std::ssize(devices) * (std::ssize(devices) - 1);
    std::vector<std::string> tests{"a matrix product, a convolution and an FFT on each replica"};
    if (links > 0)
      tests.push_back(fmt::format("a pattern over each of the {} links between GPUs", links));
    if (replicas > 1) tests.push_back(fmt::format("a sum over {} replicas", replicas));
    return tests;
  }

  DeviceFlags devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace tutti::cli
