#include <algorithm>

#include "cli/device_choice.h"
#include "cli/protected_files.h"
#include "core/floats.h"
#include "core/terminal.h"
#include "data/clip.h"
#include "data/listing.h"
#include "report/json.h"
#include "report/run_files.h"
#include "tasks/enhancer.h"

namespace tutti {
namespace {

struct Job {
  Clip input;
  Path output;
  int format;
};

class Enhance final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "enhance", "Clean recordings with a trained model",
        "Each output keeps its input's rate, channels, length and, where its container allows,\n"
        "sample format.\n\nExamples:\n"
        "  tutti enhance runs/quickstart noisy.wav --out clean.wav\n"
        "  tutti enhance model.safetensors recordings/ --out cleaned/"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", "", model_, "A model file, or a run folder for its best model");
    arguments.many("INPUT", "", inputs_, "Audio files, or folders of them");
    arguments.required("--out", "PATH", out_,
                       "A file; or a folder that mirrors the inputs, if it ends in /, is one "
                       "already, or an input is one");
    devices_.declare_device(arguments);
    arguments.json(json_);
  }

  void run() override {
    const SafetensorsReader model(model_path(model_));
    const std::vector<Job> jobs = plan_jobs();
    const std::shared_ptr<Device> device = devices_.open_one();
    Enhancer enhancer(model, *device);
    warn_of_bandwidth(jobs, enhancer.sample_rate());

    Json files = Json::array();
    for (const Job& job : jobs) {
      const Index clipped = write_audio(job.output, enhance(enhancer, job.input), job.format);
      notice(fmt::format("wrote {}", job.output.string()));
      if (clipped > 0) {
        warn(fmt::format("{} clipped in {}", counted(clipped, "sample"), job.output.string()));
      }
      files.push_back({{"path", job.input.path().string()},
                       {"output", job.output.string()},
                       {"clipped_samples", clipped}});
    }
    if (json_) fmt::print("{}", to_text(Json{{"files", jobs.size()}, {"per_file", files}}, 2));
  }

 private:
  /// Finds every problem that it can before anything is written.
  std::vector<Job> plan_jobs() const {
    std::vector<ListedFile> files;
    ProtectedFiles inputs;
    bool to_folder = out_.ends_with('/') || is_directory(Path(out_));
    for (const std::string& input : inputs_) {
      to_folder = to_folder || is_directory(Path(input));
      std::ranges::move(list_audio(input), std::back_inserter(files));
    }
    if (!to_folder && files.size() > 1) {
      throw InputError("--out {} is one file, but there are {} inputs; end it in / for a folder",
                       out_, files.size());
    }
    for (const ListedFile& file : files) inputs.add(file.path);

    std::vector<Job> jobs;
    std::map<Path, std::string> sources;
    for (const ListedFile& file : files) {
      const Path output = to_folder ? Path(out_) / file.name : Path(out_);
      inputs.check(output);
      if (const auto [earlier, fresh] = sources.emplace(output, file.path); !fresh) {
        throw InputError("{} and {} would both be written to {}; enhance them separately",
                         earlier->second, file.path, output.string());
      }
      const Clip clip(file.path, 0);
      const bool named_alike = output.extension() == clip.path().extension();
      jobs.push_back({clip, output,
                      named_alike ? format_like(clip.info()) : output_format(output, clip.info())});
    }
    return jobs;
  }

  static void warn_of_bandwidth(const std::vector<Job>& jobs, Index model_rate) {
    const auto wider = [&](const Job& job) { return job.input.rate() > model_rate; };
    const auto first = std::ranges::find_if(jobs, wider);
    if (first == jobs.end()) return;
    const Index others = std::ranges::count_if(jobs, wider) - 1;
    warn(fmt::format("the model works at {} Hz, which cuts the bandwidth of {} ({} Hz){} to {} Hz",
                     model_rate, first->input.path().string(), first->input.rate(),
                     others > 0 ? " and " + counted(others, "other file") : "", model_rate / 2));
  }

  static Audio enhance(Enhancer& enhancer, const Clip& input) {
    try {
      Audio audio = enhancer.enhance(input.read_all());
      for (const Samples& channel : audio.channels) {
        if (all_finite(channel)) continue;
        throw Error("the model's output for {} is not finite", input.path().string());
      }
      return audio;
    } catch (const OutOfMemory& error) {
      throw OutOfMemory("{} is too long to enhance in one piece: {}; split it",
                        input.path().string(), error.what());
    }
  }

  std::string model_;
  std::vector<std::string> inputs_;
  std::string out_;
  DeviceChoice devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<Enhance>(); }

}  // namespace tutti
