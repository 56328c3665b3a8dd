#include <algorithm>
#include <cmath>

#include "cli/cleaning_flags.h"
#include "cli/device_flags.h"
#include "cli/pipe_flags.h"
#include "convert/conversions.h"
#include "convert/enhancement.h"
#include "core/file_progress.h"
#include "core/leftover.h"
#include "core/ownership.h"
#include "core/terminal.h"
#include "engine/distributed/share_out.h"
#include "run/run_files.h"

namespace tutti::cli {
namespace {

void check_inputs(const std::vector<convert::Enhancement>& works, const infer::Enhancer& enhancer,
                  const infer::CleaningOptions& options) {
  for (const convert::Enhancement& work : works) {
    enhancer.channels().check(work.input == "-" ? "stdin" : work.input, work.track.channels);
  }

  const auto may_be_long = [&](const convert::Enhancement& work) {
    return work.pipe || work.track.seconds() > options.chunk_seconds;
  };
  if (std::ranges::any_of(works, may_be_long) && enhancer.why_not_streamable()) {
    notice(fmt::format(
        "the model cannot stream, so it takes more than {} s (--chunk-seconds) in chunks",
        options.chunk_seconds));
  }
}

class Enhance final : public Command {
 public:
  CommandHelp help() const override {
    return {"enhance", "Clean recordings or a live stream with a trained model",
            "Each output keeps its input's rate, channels, length, tags and, where its container "
            "allows,\n"
            "sample format. A video keeps its picture. Memory does not grow with the "
            "length.\n\nExamples:\n"
            "  tutti enhance builtin:speech interview.mp4 --out clean.mp4\n"
            "  tutti enhance model.safetensors recordings/ --out cleaned/\n"
            "  sox noisy.flac -t wav - | tutti enhance runs/mask - --out - --stream > clean.wav"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", "", model_,
                       "builtin:speech, a model file, or a run folder for its best model");
    arguments.many("INPUT", "", inputs_,
                   "Audio or video files, or folders of them; or - for stdin");
    arguments.required("--out", "PATH", out_,
                       "A file, or - for stdout; or a folder that mirrors the inputs, if it ends "
                       "in /, is one already, or an input is one");
    arguments.integer("--out-rate", out_rate_, kMinSampleRate, kMaxSampleRate,
                      "The output's Hz (default: the input's, or the model's if it extends the "
                      "bandwidth to that)");
    cleaning_.declare_dry_mix(arguments);
    cleaning_.declare(arguments, "Give each sample as early as the model allows, for live use");
    pipes_.declare(arguments);
    devices_.declare_device(arguments);
    devices_.declare_count(arguments, "How many GPUs or threads share the files (default: all)");
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    options_ = cleaning_.options();
    const bool piped_input = std::ranges::any_of(inputs_, is_pipe);
    pipes_.check(piped_input, is_pipe(out_));
    const weights::SafetensorsReader model(run::model_path(model_));
    remove_leftovers_on_signals();
    if (piped_input || is_pipe(out_)) {
      run_piped(model);
    } else {
      run_on_files(model);
    }
  }

 private:
  Outputs outputs_beside(const weights::SafetensorsReader& model) const {
    Outputs outputs("enhance", overwrite_);
    outputs.protect(model.path());
    return outputs;
  }

  void run_on_files(const weights::SafetensorsReader& model) {
    const std::vector<convert::Conversion> files =
        convert::plan_outputs(inputs_, data::list_recordings, out_, outputs_beside(model));
    engine::Job job(INFINITY);
    const std::vector<Placement> placements = devices_.open_all(job, std::ssize(files));
    placements.front().device->enter();
    infer::Enhancer first(model, *placements.front().device);
    options_ = infer::fitted_to(first, options_, model);
    std::vector<convert::Enhancement> works;
    double seconds = 0;
    for (const auto& [input, output] : files) {
      const data::Clip clip(input, 0);
      const Index rate = infer::output_rate(first, clip.rate(), out_rate_);
      works.push_back({input,
                       output.path,
                       data::track_of(clip),
                       {},
                       data::writer_like(input, output, convert::at_rate(clip.info(), rate)),
                       rate});
      seconds += works.back().track.seconds();
    }
    check_inputs(works, first, options_);

    std::vector<convert::EnhancementResult> results(works.size());
    std::optional<FileProgress> progress(std::in_place, std::ssize(works), seconds);
    engine::share_out(std::ssize(works), placements, job, [&](const engine::Share& share) {
      std::optional<infer::Enhancer> own;
      infer::Enhancer& enhancer = share.replica() == 0 ? first : own.emplace(model, share.device());
      share.for_each([&](Index i) {
        results[i] = convert::enhance(works[i], enhancer, options_, [&](Index frames) {
          share.go_on();
          progress->advance(frames, works[i].out_rate);
        });
        progress->file_done();
      });
    });
    progress.reset();
    print(works, results);
  }

  /// Gives the file to write, unless the output is a pipe.
  std::optional<Destination> check_piped_usage(const weights::SafetensorsReader& model) const {
    const std::string& input = inputs_.front();
    if (inputs_.size() > 1 || is_directory(Path(input))) {
      throw InputError("a pipe carries one recording; give one INPUT, which is not a folder");
    }
    if (out_.ends_with('/') || (out_ != "-" && is_directory(Path(out_)))) {
      throw InputError("--out {} is a folder, but a pipe has no name to mirror; name a file", out_);
    }
    if (json_ && out_ == "-") {
      throw InputError("--json and --out - both need stdout; stderr has the figures anyway");
    }
    // The shell may have tied either end to a file.
    const Path source = input == "-" ? "/dev/stdin" : input;
    Outputs outputs = outputs_beside(model);
    if (is_regular_file(source)) outputs.protect(source);
    outputs.check_not_an_input(out_ == "-" ? "/dev/stdout" : out_);
    return is_pipe(out_) ? std::nullopt : std::optional(outputs.claim(out_));
  }

  void run_piped(const weights::SafetensorsReader& model) {
    const std::optional<Destination> file = check_piped_usage(model);
    const std::shared_ptr<Device> device = devices_.open_one();
    infer::Enhancer enhancer(model, *device);
    options_ = infer::fitted_to(enhancer, options_, model);

    convert::Enhancement work{inputs_.front(), out_};
    data::AudioInfo info;
    std::optional<DeferredInterrupt> interrupt;
    std::optional<data::PipeReader> reader;
    if (is_pipe(work.input)) {
      info = reader.emplace(open_input_pipe(work.input), pipes_.raw_input()).info();
      // Ctrl-C is how a live recording ends.
      if (options_.live && file) reader->end_at(interrupt.emplace().descriptor());
      work.track = {info.rate, info.channels};
      work.pipe = [&](const ChannelSink& sink) { reader->play(sink, info.rate / 50); };
    } else {
      const data::Clip clip(work.input, 0);
      info = clip.info();
      work.track = data::track_of(clip);
    }
    if (!file) info.format = pipes_.output_format(info, work.input);
    work.out_rate = infer::output_rate(enhancer, info.rate, out_rate_);
    if (work.out_rate != info.rate && out_rate_ == 0 && !file) {
      notice(
          fmt::format("the model extends the bandwidth, so the output has {} Hz", work.out_rate));
    }
    info = convert::at_rate(info, work.out_rate);
    if (!file) {
      work.write = [&](const data::AudioProducer& produce) {
        return data::pour_audio(open_output_pipe(out_), info, produce);
      };
    } else {
      work.write =
          data::writer_like(reader ? std::nullopt : std::optional<Path>(work.input), *file, info);
    }
    check_inputs({work}, enhancer, options_);
    print({work}, {convert::enhance(work, enhancer, options_, [](Index /*frames*/) {})});
    end_if_interrupted();
  }

  void print(const std::vector<convert::Enhancement>& works,
             const std::vector<convert::EnhancementResult>& results) const {
    if (json_)
      fmt::print("{}", to_text(convert::enhancement_json(works, results, options_.live), 2));
  }

  std::string model_;
  std::vector<std::string> inputs_;
  std::string out_;
  Index out_rate_ = 0;
  CleaningFlags cleaning_;
  PipeFlags pipes_;
  DeviceFlags devices_;
  bool overwrite_ = false;
  bool json_ = false;
  infer::CleaningOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<Enhance>(); }

}  // namespace tutti::cli
