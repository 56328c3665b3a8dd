#include "run/run_description.h"

#include <fmt/ranges.h>

#include "core/json.h"
#include "engine/guards/self_test.h"

namespace tutti::run {

std::string Machine::text() const {
  return to_text({{"build", build},
                  {"device", device},
                  {"libraries", libraries},
                  {"arithmetic", arithmetic},
                  {"algorithms", algorithms}},
                 -1);
}

Machine Machine::from_text(const std::string& text) {
  const Json json = Json::parse(text);
  return {json.at("build"), json.at("device"), json.at("libraries"), json.at("arithmetic"),
          json.value("algorithms", "")};
}

std::string Machine::difference_from(const Machine& other) const {
  if (build != other.build) return fmt::format("the build ({}, not {})", build, other.build);
  if (device != other.device) return fmt::format("the device ({}, not {})", device, other.device);
  if (libraries != other.libraries) {
    return fmt::format("the libraries ({}, not {})", fmt::join(libraries, " + "),
                       fmt::join(other.libraries, " + "));
  }
  if (algorithms != other.algorithms)
    return engine::algorithm_difference(algorithms, other.algorithms);
  if (arithmetic == other.arithmetic) return "";
  return "the rounding of a test computation (through an instruction set, the C library, or a "
         "switch such as NVIDIA_TF32_OVERRIDE)";
}

}  // namespace tutti::run
