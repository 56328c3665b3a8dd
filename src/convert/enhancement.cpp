#include "convert/enhancement.h"

#include <algorithm>

#include "core/duration.h"
#include "core/error.h"
#include "core/terminal.h"
#include "data/audio/io/spool.h"

namespace tutti::convert {
namespace {

std::string shown_path(const std::string& path, const char* standard) {
  return path == "-" ? standard : path;
}

EnhancementResult run_through(const Enhancement& work, infer::Enhancer& enhancer,
                              const infer::CleaningOptions& options, const ChannelSink& sink) {
  const std::string name = shown_path(work.input, "stdin");
  Track track = work.track;
  if (work.pipe && infer::reads_twice(enhancer, options)) {
    notice(
        fmt::format("the model needs the level of all of {}, so its output starts when that "
                    "ends; --stream does not wait",
                    name));
    data::Spool spool(track.rate, track.channels);
    work.pipe([&](const Channels& frames) { spool.add(frames); });
    track = spool.track();
  }
  infer::Cleaner cleaner(enhancer, options, track, work.out_rate);
  EnhancementResult result{.latency = cleaner.latency()};
  if (options.live && work.pipe) {
    notice(fmt::format("streaming with a latency of {:.1f} ms", 1000 * result.latency));
  }
  const auto hand_on = [&](const std::function<Channels()>& clean) {
    const Stopwatch watch;
    const Channels output = clean();
    result.busy += watch.seconds();
    result.length += static_cast<double>(frames_in(output)) / static_cast<double>(work.out_rate);
    infer::check_cleaned(output, name);
    if (frames_in(output) > 0) sink(output);
  };
  const auto take = [&](const Channels& input) { hand_on([&] { return cleaner.push(input); }); };
  if (track.open) {
    track.play(take, options.live ? track.rate / 50 : track.rate);
  } else {
    work.pipe(take);
  }
  hand_on([&] { return cleaner.finish(); });
  return result;
}

void add_pace(Json& json, const EnhancementResult& result) {
  json["latency_ms"] = 1000 * result.latency;
  json["real_time_factor"] = result.busy / result.length;
}

}  // namespace

data::AudioInfo at_rate(data::AudioInfo input, Index rate) {
  if (rate != input.rate && input.frames > 0)
    input.frames = resampled_length(input.frames, input.rate, rate);
  input.rate = rate;
  return input;
}

EnhancementResult enhance(const Enhancement& work, infer::Enhancer& enhancer,
                          const infer::CleaningOptions& options,
                          const std::function<void(Index)>& advance) {
  EnhancementResult result;
  const Index clipped = work.write([&](const ChannelSink& sink) {
    try {
      result = run_through(work, enhancer, options, [&](const Channels& output) {
        sink(output);
        advance(frames_in(output));
      });
    } catch (const OutOfMemory& error) {
      throw OutOfMemory("cannot enhance {}: {}; lower {}", work.input, error.what(),
                        options.live ? "--block-ms" : "--chunk-seconds");
    }
  });
  result.clipped = clipped;
  const std::string name = shown_path(work.output, "stdout");
  const std::string pace = fmt::format(": latency {:.1f} ms, real-time factor {:.3g}",
                                       1000 * result.latency, result.busy / result.length);
  notice(fmt::format("wrote {}{}", printable(name), options.live ? pace : ""));
  if (clipped > 0) warn(fmt::format("{} clipped in {}", counted(clipped, "sample"), name));
  return result;
}

Json enhancement_json(const std::vector<Enhancement>& works,
                      const std::vector<EnhancementResult>& results, bool live) {
  Json files = Json::array();
  EnhancementResult all;
  for (std::size_t i = 0; i < works.size(); ++i) {
    Json& file = files.emplace_back(Json{{"path", works[i].input},
                                         {"output", works[i].output},
                                         {"clipped_samples", results[i].clipped}});
    if (live) add_pace(file, results[i]);
    all.length += results[i].length;
    all.busy += results[i].busy;
    all.latency = std::max(all.latency, results[i].latency);
  }
  Json json{{"files", works.size()}};
  if (live) add_pace(json, all);
  json["per_file"] = std::move(files);
  return json;
}

}  // namespace tutti::convert
