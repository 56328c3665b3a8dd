#include "cli/pipe_flags.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/terminal.h"

namespace tutti::cli {
namespace {

Descriptor open_end(const std::string& path, int standard, const char* name, int mode) {
  if (path != "-") return {::open(path.c_str(), mode | O_CLOEXEC), path};
  if (::isatty(standard) == 1) {
    throw InputError("{} is a terminal, which carries no audio; use a pipe or a file", name);
  }
  return {::dup(standard), name};
}

}  // namespace

bool is_pipe(const std::string& path) {
  std::error_code ignored;
  return path == "-" || is_fifo(Path(path), ignored);
}

Descriptor open_input_pipe(const std::string& path) {
  return open_end(path, STDIN_FILENO, "stdin", O_RDONLY);
}

Descriptor open_output_pipe(const std::string& path) {
  return open_end(path, STDOUT_FILENO, "stdout", O_WRONLY);
}

void PipeFlags::declare(Arguments& arguments) {
  arguments.choice("--raw", raw_, {"s16le", "f32le"},
                   "Pipes carry bare, interleaved samples of this kind (default: a WAV)");
  arguments.integer("--rate", rate_, kMinSampleRate, kMaxSampleRate, "With --raw: the input's Hz");
  arguments.integer("--channels", channels_, 1, 1024, "With --raw: the input's channels");
}

void PipeFlags::check(bool piped_input, bool piped_output) const {
  if (raw_.empty()) {
    if (rate_ > 0 || channels_ > 0) throw InputError("--rate and --channels need --raw");
  } else if (!piped_input && !piped_output) {
    throw InputError("--raw describes a pipe; give - as INPUT, as in `- < FILE`, or as --out");
  } else if (piped_input && (rate_ == 0 || channels_ == 0)) {
    throw InputError("--raw needs --rate and --channels, since bare samples do not tell them");
  }
}

std::optional<data::AudioInfo> PipeFlags::raw_input() const {
  if (raw_.empty()) return std::nullopt;
  return data::AudioInfo{data::kUnknownLength, rate_, channels_, data::raw_format(raw_)};
}

int PipeFlags::output_format(const data::AudioInfo& input, const std::string& name) const {
  if ((rate_ > 0 && rate_ != input.rate) || (channels_ > 0 && channels_ != input.channels)) {
    throw InputError(
        "{} has {} at {} Hz; --rate and --channels describe bare input, so leave them out", name,
        counted(input.channels, "channel"), input.rate);
  }
  return raw_.empty() ? data::piped_wav_format(input.format) : data::raw_format(raw_);
}

}  // namespace tutti::cli
