// The LADSPA plugins: a stream of the C interface, for one channel or two.
#include <ladspa.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>

#include "capi/tutti.h"

namespace {

/// The control's top, which stands for no limit.
constexpr float kUnlimitedDb = 100;
/// Far above any sound, even in a host that counts in 16-bit steps, and safe to square.
constexpr float kLoudest = 1e6F;
constexpr unsigned long kBlockFrames = 256;

// The controls come first, and then the inputs and the outputs.
constexpr unsigned long kReductionPort = 0;
constexpr unsigned long kLatencyPort = 1;
constexpr unsigned long kFirstInputPort = 2;

/// A plugin has no other way to give a reason.
void report_failure() { std::fprintf(stderr, "tutti: %s\n", tutti_last_error()); }

template <int kChannels>
class Plugin {
 public:
  static constexpr unsigned long kPorts = kFirstInputPort + 2UL * kChannels;

  static LADSPA_Handle instantiate(const LADSPA_Descriptor* /*descriptor*/, unsigned long rate) {
    std::unique_ptr<Plugin> plugin(new (std::nothrow) Plugin(rate));
    return plugin && plugin->open_model() && plugin->open_stream() ? plugin.release() : nullptr;
  }
  static void connect(LADSPA_Handle plugin, unsigned long port, LADSPA_Data* data) {
    if (port < kPorts) of(plugin).ports_[port] = data;
  }
  static void activate(LADSPA_Handle plugin) {
    if (of(plugin).used_) of(plugin).open_stream();
    of(plugin).tell_latency();
  }
  static void run(LADSPA_Handle plugin, unsigned long frames) { of(plugin).clean(frames); }
  static void clean_up(LADSPA_Handle plugin) { delete &of(plugin); }

 private:
  explicit Plugin(unsigned long rate)
      : rate_(static_cast<int32_t>(std::min<unsigned long>(rate, INT32_MAX))) {}

  static Plugin& of(LADSPA_Handle plugin) { return *static_cast<Plugin*>(plugin); }

  bool open_model() {
    const char* name = std::getenv("TUTTI_MODEL");
    tutti_model* model = nullptr;
    if (tutti_model_open(name != nullptr && *name != '\0' ? name : "builtin:speech", &model) !=
        TUTTI_OK) {
      report_failure();
    }
    model_.reset(model);
    return model != nullptr;
  }

  bool open_stream() {
    tutti_stream* stream = nullptr;
    if (tutti_stream_open(model_.get(), kChannels, rate_, &stream) != TUTTI_OK) report_failure();
    stream_.reset(stream);
    used_ = false;
    failed_ = stream == nullptr;
    return !failed_;
  }

  void tell_latency() {
    if (ports_[kLatencyPort] == nullptr) return;
    *ports_[kLatencyPort] = static_cast<float>(tutti_stream_latency(stream_.get()));
  }

  void clean(unsigned long frames) {
    tell_latency();
    used_ = used_ || frames > 0;
    const float db = ports_[kReductionPort] != nullptr ? *ports_[kReductionPort] : kUnlimitedDb;
    if (!failed_) {
      tutti_stream_set_max_reduction(stream_.get(),
                                     db < kUnlimitedDb ? std::max(db, 0.0F) : INFINITY);
    }
    for (unsigned long first = 0; first < frames; first += kBlockFrames) {
      clean_block(first, std::min(kBlockFrames, frames - first));
    }
  }

  /// After a failure it gives silence, until the host activates it again.
  void clean_block(unsigned long first, unsigned long frames) {
    for (unsigned long i = 0; i < frames * kChannels; ++i) {
      const float sample = ports_[kFirstInputPort + i % kChannels][first + i / kChannels];
      block_[i] = std::abs(sample) <= kLoudest ? sample : 0;
    }
    if (!failed_ && tutti_stream_push(stream_.get(), block_.data(), block_.data(),
                                      static_cast<int64_t>(frames)) != TUTTI_OK) {
      report_failure();
      failed_ = true;
    }
    for (unsigned long i = 0; i < frames * kChannels; ++i) {
      ports_[kFirstInputPort + kChannels + i % kChannels][first + i / kChannels] =
          failed_ ? 0 : block_[i];
    }
  }

  int32_t rate_;
  std::unique_ptr<tutti_model, decltype(&tutti_model_close)> model_{nullptr, tutti_model_close};
  std::unique_ptr<tutti_stream, decltype(&tutti_stream_close)> stream_{nullptr, tutti_stream_close};
  bool used_ = false;
  bool failed_ = false;
  std::array<LADSPA_Data*, kPorts> ports_{};
  std::array<float, kBlockFrames * kChannels> block_{};
};

constexpr LADSPA_PortDescriptor kControlIn = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT;
constexpr LADSPA_PortDescriptor kControlOut = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT;
constexpr LADSPA_PortDescriptor kAudioIn = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT;
constexpr LADSPA_PortDescriptor kAudioOut = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT;
constexpr std::array kMonoPorts{kControlIn, kControlOut, kAudioIn, kAudioOut};
constexpr std::array kStereoPorts{kControlIn, kControlOut, kAudioIn,
                                  kAudioIn,   kAudioOut,   kAudioOut};

// Hosts know the latency's port by its name.
constexpr std::array kMonoNames{"Max reduction (dB)", "latency", "Input", "Output"};
constexpr std::array kStereoNames{kMonoNames[0], kMonoNames[1], "Input L",
                                  "Input R",     "Output L",    "Output R"};

constexpr std::array<LADSPA_PortRangeHint, kStereoPorts.size()> kHints{
    {{LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE | LADSPA_HINT_DEFAULT_MAXIMUM, 0,
      kUnlimitedDb},
     // SoX refuses a control without a default, even an output.
     {LADSPA_HINT_DEFAULT_0, 0, 0}}};

template <int kChannels>
constexpr LADSPA_Descriptor descriptor_of(const char* label, const char* name,
                                          const LADSPA_PortDescriptor* ports,
                                          const char* const* port_names) {
  return {.UniqueID = 0x747570 + kChannels,
          .Label = label,
          .Name = name,
          .Maker = "The tutti developers",
          .Copyright = "Apache-2.0",
          .PortCount = Plugin<kChannels>::kPorts,
          .PortDescriptors = ports,
          .PortNames = port_names,
          .PortRangeHints = kHints.data(),
          .instantiate = Plugin<kChannels>::instantiate,
          .connect_port = Plugin<kChannels>::connect,
          .activate = Plugin<kChannels>::activate,
          .run = Plugin<kChannels>::run,
          .cleanup = Plugin<kChannels>::clean_up};
}

constexpr std::array kDescriptors{descriptor_of<1>("tutti_mono", "tutti speech enhancer (mono)",
                                                   kMonoPorts.data(), kMonoNames.data()),
                                  descriptor_of<2>("tutti_stereo", "tutti speech enhancer (stereo)",
                                                   kStereoPorts.data(), kStereoNames.data())};

}  // namespace

extern "C" [[gnu::visibility("default")]] const LADSPA_Descriptor* ladspa_descriptor(
    unsigned long index) {
  return index < kDescriptors.size() ? &kDescriptors[index] : nullptr;
}
