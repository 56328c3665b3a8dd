#include "parsers.h"

#include <fcntl.h>
#include <zlib.h>

#include <fstream>

#include "convert/image_model.h"
#include "convert/predictor.h"
#include "core/error.h"
#include "cpu/cpu_device.h"
#include "data/audio/io/audio_decoder.h"
#include "data/audio/io/audio_pipe.h"
#include "data/corpus/list_file.h"
#include "data/image/io/idx_file.h"
#include "data/tables/label_table.h"
#include "infer/enhancer.h"
#include "recipe/recipe.h"
#include "run/checkpoint_file.h"
#include "support/audio_bytes.h"
#include "support/image_bytes.h"
#include "tasks/enhance/enhance_recipe.h"
#include "weights/checksum.h"
#include "weights/model_file.h"

namespace tutti::test {
namespace {

using Inputs = std::vector<std::string>;

void require(bool holds) {
  if (!holds) throw std::logic_error("a parser gave an inconsistent result");
}

/// Without waiting for the disk.
Path put(const ScratchFolder& folder, const std::string& name, const std::string& bytes) {
  remove(folder / name);  // ext4 flushes a file that is overwritten
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

// An input has a zero byte after its header in place of a length before it, and gets a checksum
// that fits. Otherwise no change would get past those two.
std::string unframed(const std::string& file) {
  const auto length = unsigned_in(file.substr(0, 8), false);
  return file.substr(8, length) + '\0' + file.substr(8 + length);
}

Path put_framed(const ScratchFolder& folder, const std::string& bytes) {
  const std::size_t length = bytes.find('\0');
  if (!bytes.starts_with('{') || length == std::string::npos) return put(folder, "m", bytes);
  std::string file = little_endian(static_cast<Index>(length), 8) + bytes.substr(0, length) +
                     bytes.substr(length + 1);
  renew_checksum(file);
  return put(folder, "m", file);
}

Inputs model_samples(const ScratchFolder& folder) {
  const std::string sound = "task = 'enhance'\ndata.sample_rate = 8000\n[model]\n";
  const std::string picture = "data = { size = 8, channels = 1, classes = ['a', 'b'] }\n[model]\n";
  Inputs files;
  for (const std::string& text :
       {sound + "type = 'demucs'\nhidden = 1\ndepth = 1\nkernel = 2\nstride = 2\nresample = 2",
        sound + "type = 'mask'\nfft_size = 8\nhop = 4\nhidden = 1\nlayers = 1",
        sound + "type = 'layers'\nlayers = [{ type = 'conv1d', channels = 1, kernel = 1 }]",
        "task = 'classify'\n" + picture + "type = 'cnn'\nfilters = [1]\ndense = [2]",
        "task = 'segment'\n" + picture + "type = 'unet'\nfilters = [1, 1]"}) {
    const Table recipe = parse_recipe(text, "sample");
    const TaskType& task = text.find("segment") != std::string::npos ? kSegment : kClassify;
    const Model model =
        text.starts_with(sound)
            ? waveform_model(recipe, 8000, {})
            : ImageModel(recipe.table("model"), task, read_image_format(recipe.table("data")))
                  .model;
    write_model_file(folder / "m", text, model.parameters(),
                     Samples(model.parameters().flat_size(), 1));
    files.push_back(unframed(folder.read("m")));
  }
  return files;
}

void parse_model(const ScratchFolder& folder, const std::string& bytes) {
  const SafetensorsReader file(put_framed(folder, bytes));
  CpuDevice device;
  if (recipe_of(file).text("task", kRequired) == "enhance") {
    require(Enhancer(file, device).sample_rate() >= kMinSampleRate);
  } else {
    const Predictor predictor(file, device);
  }
}

ParameterLayout small_layout() {
  ParameterLayout layout;
  layout.add({.name = "w", .shape = {1, 3, 2}, .bound = 1, .layout = FileLayout::ChannelsSecond});
  layout.add({"b", {1}, 1});
  return layout;
}

Inputs checkpoint_samples(const ScratchFolder& folder) {
  const Samples values(small_layout().flat_size(), 1);
  Checkpoint checkpoint{.weights = values, .optimizer = Samples(2 * values.size())};
  checkpoint.average = checkpoint.best = values;
  checkpoint.state.step = 7;
  checkpoint.state.window = {{"loss", 1.5}};
  checkpoint.state.best_score = 0.25;
  write_checkpoint(folder / "m", checkpoint, {.recipe = "seed = 1", .steps = 9}, small_layout(), 2);
  return {unframed(folder.read("m"))};
}

void parse_checkpoint(const ScratchFolder& folder, const std::string& bytes) {
  const Path path = put_framed(folder, bytes);
  if (const auto damage = damage_in(path)) throw InputError("{}", *damage);
  const Checkpoint checkpoint = CheckpointFile(path).read(small_layout());
  const std::string state = state_text(checkpoint.state);
  require(checkpoint.state.step >= 0 && state_text(state_from_text(state)) == state &&
          checkpoint.optimizer.size() % checkpoint.weights.size() == 0);
}

Inputs idx_samples(const ScratchFolder& /*folder*/) {
  // The last is the first, gzipped without compression.
  const std::string labels = idx_bytes({3}, {1, 0, 2});
  return {
      labels, idx_bytes({2, 1, 2}, {1, 2, 3, 4}), idx_bytes({1, 1, 1, 3}, {1, 2, 3}),
      "\x1F\x8B\x08\0\0\0\0\0\0\x03\x01\x0B\0\xF4\xFF"s + labels +
          little_endian(
              static_cast<Index>(crc32(0, reinterpret_cast<const Bytef*>(labels.data()), 11)), 4) +
          little_endian(11, 4)};
}

void parse_idx(const ScratchFolder& folder, const std::string& bytes) {
  const Path path = put(folder, "x", bytes);
  try {
    require(!read_idx_labels(path).empty());
  } catch (const InputError&) {
    const IdxImages images(path);
    const Image last = images.image(images.count() - 1, 3);
    require(std::ssize(last.values) == 3 * last.size.pixels() &&
            std::ranges::max(last.values) <= 1);
  }
}

Inputs table_samples(const ScratchFolder& /*folder*/) {
  return {"path,label\na.png,1\n\"b,\"\"c\n.png\",cat\n",
          "\xEF\xBB\xBFTitle\r\n\r\n;File Name;Class\r\n0;x\\a.png;1.0\r\n",
          "image\tlabel\n../é.png\t 2 \n", "image,a,b\nx,1.0,0\ny,False,True\n"};
}

void parse_table(const ScratchFolder& folder, const std::string& bytes) {
  std::vector<std::string> problems;
  for (const LabelledFile& row : read_label_table({put(folder, "t.csv", bytes)}, problems)) {
    require(!row.label.empty() && !row.file.name.empty());
  }
}

// The first byte picks the kind of list. In Kaldi's, `segments` follows a form feed.
Inputs list_samples(const ScratchFolder& /*folder*/) {
  return {"0# all\r\n'a b.wav'\n..\\é.wav\n//",
          "1ID,duration,wav,start,stop\na,0.3,s.wav,0,4800\nb,0.5,\"$root/t.wav\",8000,16000\n",
          "1path;Start (ms);duration_ms\n/a.wav;1,5;200\n",
          R"(2[["a.wav", 5], ["b/c.wav", 7]])",
          R"(2{"audio_filepath": "a.wav", "duration": 2}
{"audio_filepath": "a.wav", "offset": 2.5, "duration": 1, "x": [{"y": null}]})",
          R"(2{"a": {"wav": "{root}/a.wav", "start": 0.5, "end": -1}, "b": {"wav": "b.wav"}})",
          R"(2[{"id": 1, "file": "a.wav", "ok": true}])",
          "3a x/a.wav\nb\tb c.wav\n",
          "3r a.wav\n\fu1 r 0 1.5\nu2 r 1.5 -1\n"};
}

void parse_list(const ScratchFolder& folder, const std::string& bytes) {
  if (bytes.empty()) return;
  constexpr std::array kNames{"t.txt", "t.csv", "t.json", "t.scp"};
  const std::size_t feed = std::min(bytes.find('\f', 1), bytes.size());
  remove(folder / "segments");
  if (feed < bytes.size()) put(folder, "segments", bytes.substr(feed + 1));
  const Path list = put(folder, kNames[bytes[0] & 3], bytes.substr(1, feed - 1));
  for (const ListedFile& file : read_list_file({.path = list, .root = folder.path()})) {
    // A name says where an output goes.
    require(file.path.starts_with('/') && !file.name.starts_with('/') &&
            ("/" + file.name).find("/../") == std::string::npos);
    if (!file.segment) continue;
    const Range frames = file.segment->frames_in(file.path, 160000, 16000);
    require(frames.first >= 0 && frames.count > 0 && frames.end() <= 160000);
  }
}

Inputs audio_samples(const ScratchFolder& folder) {
  Inputs files{
      wave_bytes({.width = 6}, {0.5, -0.5}), wave_bytes({.declared = 0}, {0.5, -0.5}),
      wave_bytes({.big_endian = true, .extensible = true, .chunks = "odd \0\0\0\1x"s}, {1}),
      piped_caf_bytes({0.5})};
  for (const char* name : {"a.w64", "a.rf64", "a.aiff", "a.au", "a.sph"}) {
    folder.write(name, Samples(4));
    files.push_back(folder.read(name));
  }
  return files;
}

/// What tutti reads itself, without libsndfile.
void parse_audio(const ScratchFolder& folder, const std::string& bytes) {
  const InputFile file(put(folder, "a", bytes));
  starts_as_mpeg(file);
  const std::optional<PlainSamples> samples = examine_header(file);
  if (!samples || samples->channels > kMaxAudioChannels) return;
  const auto decoder = open_plain(file, *samples);
  decoder->measure();
  Samples values(decoder->info.frames * decoder->info.channels);
  require(samples->place.count == 0 || samples->place.end() <= file.size());
  require(decoder->read(values) == decoder->info.frames);
}

void parse_pipe(const ScratchFolder& folder, const std::string& bytes) {
  PipeReader reader({::open(put(folder, "p", bytes).c_str(), O_RDONLY), "pipe"}, {});
  Index frames = 0;
  reader.play([&](const Channels& piece) { frames += frames_in(piece); }, 100);
  require(frames * reader.info().channels <= std::ssize(bytes));
}

Inputs pipe_samples(const ScratchFolder& /*folder*/) {
  return {wave_bytes({.channels = 2, .extensible = true, .chunks = "odd \1\0\0\0x"s}, {0.5, -0.5}),
          wave_bytes({.width = 4, .floats = true, .declared = 0}, {0.5, -0.5}),
          wave_bytes({.rf64 = true}, {0.5})};
}

}  // namespace

bool Parser::accepts(const ScratchFolder& folder, const std::string& bytes) const {
  try {
    parse(folder, bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::map<std::string, Parser> parsers() {
  return {{"model", {model_samples, parse_model}},
          {"checkpoint", {checkpoint_samples, parse_checkpoint}},
          {"idx", {idx_samples, parse_idx}},
          {"table", {table_samples, parse_table}},
          {"list", {list_samples, parse_list}},
          {"audio", {audio_samples, parse_audio}},
          {"pipe", {pipe_samples, parse_pipe}}};
}

}  // namespace tutti::test
