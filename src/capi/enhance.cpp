#include <mutex>

#include "capi/status.h"
#include "core/floats.h"
#include "cpu/cpu_device.h"
#include "infer/live_cleaner.h"
#include "library/guest_thread.h"

namespace tutti::capi {
namespace {

struct OpenModel {
  explicit OpenModel(const weights::SafetensorsReader& file)
      : name(file.path()), enhancer(file, device) {}

  void check_sound(Index channels, Index rate) const {
    if (channels < 1 || channels > kMaxAudioChannels) {
      throw InputError("there are {} channels; there must be 1 to {}", channels, kMaxAudioChannels);
    }
    if (rate < kMinSampleRate || rate > kMaxSampleRate) {
      throw InputError("the rate is {} Hz; it must be from {} to {}", rate, kMinSampleRate,
                       kMaxSampleRate);
    }
    enhancer.channels().check("the input", channels);
    if (infer::output_rate(enhancer, rate, 0) != rate) {
      throw InputError("{} adds treble that {} Hz cannot hold; resample the input to {} Hz first",
                       name, rate, enhancer.sample_rate());
    }
  }

  std::string name;
  cpu::CpuDevice device;
  infer::Enhancer enhancer;
  /// Whole recordings take turns, since they work in the enhancer's memory. Streams have their own.
  std::mutex turn;
  /// 0 until the first of them.
  double chunk_seconds = 0;
};

double dry_mix_of(double max_reduction_db) {
  if (max_reduction_db >= 0) return std::pow(10, -max_reduction_db / 20);
  throw InputError("max_reduction_db is {}; it must be 0 or more", max_reduction_db);
}

/// One that is not finite would spoil a stream's state for good.
void check_samples(const float* input, const float* output, Index frames, Index channels) {
  constexpr Index kMostFrames = Index{1} << 40;
  if (frames < 0 || frames > kMostFrames) throw InputError("there cannot be {} frames", frames);
  if (frames == 0) return;
  given("output", output);
  const float* end = given("input", input) + frames * channels;
  const float* bad = std::find_if_not(input, end, [](float x) { return std::isfinite(x); });
  if (bad != end) throw InputError("the input has {} in frame {}", *bad, (bad - input) / channels);
}

void check_output(std::span<float> output) {
  if (all_finite(output)) return;
  std::ranges::fill(output, 0.0F);
  throw Error("the model's output is not finite");
}

void clean_recording(OpenModel& model, const Track& input, float* output, double dry_mix) {
  const GuestThread guest;
  const std::lock_guard lock(model.turn);
  if (model.chunk_seconds == 0) {
    model.chunk_seconds =
        infer::default_chunk_seconds(model.enhancer.model(), model.enhancer.sample_rate());
  }
  infer::Cleaner cleaner(model.enhancer, {.chunk_seconds = model.chunk_seconds, .dry_mix = dry_mix},
                         input);
  const auto hand_out = [&](const Channels& cleaned) {
    interleave(cleaned, frames_in(cleaned), output);
    float* end = output + frames_in(cleaned) * input.channels;
    check_output({output, end});
    output = end;
  };
  input.play([&](const Channels& piece) { hand_out(cleaner.push(piece)); }, input.rate);
  hand_out(cleaner.finish());
}

Track track_in(const float* samples, Index frames, Index channels, Index rate) {
  return {rate, channels, frames, [=] {
            return [channels, next = samples](Index count) mutable {
              const float* first = std::exchange(next, next + count * channels);
              return separated({first, next}, channels);
            };
          }};
}

}  // namespace
}  // namespace tutti::capi

struct tutti_model {
  std::shared_ptr<tutti::capi::OpenModel> open;
};

struct tutti_stream {
  std::shared_ptr<tutti::capi::OpenModel> model;
  tutti::Index channels;
  tutti::infer::LiveCleaner cleaner;
  bool finished = false;

  tutti::infer::LiveCleaner& running() {
    if (finished) throw tutti::InputError("the stream has been finished; open another");
    return cleaner;
  }
};

namespace tutti::capi {

// With C linkage, these are the functions that the header declares outside any namespace. GCC does
// not carry their visibility over.
#pragma GCC visibility push(default)
extern "C" {

tutti_status tutti_model_open(const char* name, tutti_model** model) {
  return guarded([&] {
    *given("model", model) = nullptr;
    const GuestThread guest;
    *model = new tutti_model{
        std::make_shared<OpenModel>(weights::SafetensorsReader(given("name", name)))};
  });
}

void tutti_model_close(tutti_model* model) { delete model; }

int32_t tutti_model_rate(const tutti_model* model) {
  return model != nullptr ? static_cast<int32_t>(model->open->enhancer.sample_rate()) : 0;
}

tutti_status tutti_enhance(tutti_model* model, const float* input, float* output, int64_t frames,
                           int32_t channels, int32_t rate, double max_reduction_db) {
  return guarded([&] {
    OpenModel& open = *given("model", model)->open;
    open.check_sound(channels, rate);
    check_samples(input, output, frames, channels);
    const double dry_mix = dry_mix_of(max_reduction_db);
    if (frames > 0) clean_recording(open, track_in(input, frames, channels, rate), output, dry_mix);
  });
}

tutti_status tutti_stream_open(tutti_model* model, int32_t channels, int32_t rate,
                               tutti_stream** stream) {
  return guarded([&] {
    *given("stream", stream) = nullptr;
    OpenModel& open = *given("model", model)->open;
    open.check_sound(channels, rate);
    const GuestThread guest;
    if (const auto reason = open.enhancer.why_not_streamable()) {
      throw InputError("{} cannot stream: {}", open.name, *reason);
    }
    *stream = new tutti_stream{model->open, channels, {open.enhancer, channels, rate}};
  });
}

void tutti_stream_close(tutti_stream* stream) { delete stream; }

int64_t tutti_stream_latency(const tutti_stream* stream) {
  return stream != nullptr ? stream->cleaner.latency() : 0;
}

tutti_status tutti_stream_push(tutti_stream* stream, const float* input, float* output,
                               int64_t frames) {
  return guarded([&] {
    infer::LiveCleaner& cleaner = given("stream", stream)->running();
    const GuestThread guest(true);
    check_samples(input, output, frames, stream->channels);
    cleaner.push(input, output, frames);
    check_output({output, output + frames * stream->channels});
  });
}

tutti_status tutti_stream_set_max_reduction(tutti_stream* stream, double max_reduction_db) {
  return guarded([&] {
    const GuestThread guest(true);
    given("stream", stream)->running().set_dry_mix(dry_mix_of(max_reduction_db));
  });
}

tutti_status tutti_stream_finish(tutti_stream* stream, float* output) {
  return guarded([&] {
    infer::LiveCleaner& cleaner = given("stream", stream)->running();
    given("output", output);
    const GuestThread guest;
    stream->finished = true;
    cleaner.finish(output);
    check_output({output, output + cleaner.latency() * stream->channels});
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace tutti::capi
