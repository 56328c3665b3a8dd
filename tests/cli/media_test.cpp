// Videos, m4a files, tags and bit rates. FFmpeg makes the inputs, and reads the outputs.
#include <fmt/format.h>

#include "data/audio/clip.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Media : public testing::Test {
 protected:
  Media() {
    folder.write("in.wav",
                 Audio{48000, {uniform_noise(48000, 1, 0.3), uniform_noise(48000, 2, 0.3)}});
  }

  std::string output_of(const std::string& script) const {
    const Finished run = run_script(folder, script);
    EXPECT_TRUE(ended_with(run, 0)) << script;
    return run.out;
  }
  void ffmpeg(const std::string& flags) const { output_of("ffmpeg -v error -y " + flags); }
  std::string probe(const std::string& name, const std::string& entries) const {
    return output_of(
        fmt::format("ffprobe -v error -of compact -show_entries {} {}", entries, name));
  }
  std::string picture_hash(const std::string& name) const {
    return output_of(fmt::format("ffmpeg -v error -i {} -map 0:v -c copy -f md5 -", name));
  }
  /// The output's samples are the input's.
  Finished pass(const std::string& from, const std::string& to) const {
    return run_tutti(folder,
                     fmt::format("enhance builtin:speech {} --out {} --dry-mix 1", from, to));
  }
  void write_video(const std::string& name, const std::string& codecs, double delay = 0) const {
    ffmpeg(fmt::format("-f lavfi -i testsrc=d=1.5:s=32x32:r=25 -itsoffset {} -i in.wav {} {}",
                       delay, codecs, name));
  }

  /// Seconds from the first picture to the loudest sample, as a player has them.
  double click_time(const std::string& name) const {
    const auto start = [&](char kind) {
      return std::stod(
          output_of(fmt::format("ffprobe -v error -select_streams {} -show_entries "
                                "frame=best_effort_timestamp_time -of csv=p=0 {}",
                                kind, name)));
    };
    ffmpeg("-i " + name + " -map 0:a heard.wav");
    const Samples heard = Clip(folder / "heard.wav", 0).read_all().channels[0];
    return start('a') - start('v') +
           static_cast<double>(std::ranges::max_element(heard) - heard.begin()) / 48000;
  }

  const ScratchFolder folder;
};

TEST_F(Media, AVideoKeepsItsPictureItsCodecAndItsTiming) {
  Samples click(48000);
  std::fill_n(&click[20000], 3, 0.9F);
  folder.write("in.wav", Audio{48000, {click}});
  for (const auto& [name, codecs, delay] : {std::tuple{"a.mp4", "-c:v mpeg4 -bf 2", 0.0},
                                            {"b.mov", "-c:v mpeg4 -c:a pcm_s16le", 0.3},
                                            {"c.mkv", "-c:v mpeg4 -c:a aac", 0.3},
                                            {"opus.mkv", "-c:v mpeg4 -c:a libopus", 0.3},
                                            {"d.mts", "-c:v mpeg2video -c:a ac3", 0.3},
                                            {"early.mts", "-c:v mpeg2video -c:a aac", 0.0},
                                            {"mp2.mts", "-c:v mpeg2video -c:a mp2", 0.3},
                                            {"e.avi", "-c:v mpeg4 -c:a libmp3lame", 0.0},
                                            {"quiet.webm", "-c:v libvpx -c:a libvorbis", 0.0}}) {
    SCOPED_TRACE(name);
    const std::string out = "out/"s + name;
    write_video(name, codecs, delay);
    ASSERT_TRUE(ended_with(pass(name, out), 0));
    EXPECT_EQ(picture_hash(out), picture_hash(name));
    EXPECT_EQ(probe(out, "stream=codec_name,channels"), probe(name, "stream=codec_name,channels"));
    // FFmpeg 5 counts Opus's delay of 6.5 ms twice whenever it writes Matroska.
    EXPECT_NEAR(click_time(out), click_time(name), out == "out/opus.mkv" ? 0.008 : 0.002);
  }
}

TEST_F(Media, BareAacKeepsItsAlignment) {
  Samples click(48000);
  click[20000] = 0.9F;
  folder.write("in.wav", Audio{48000, {click}});
  ASSERT_TRUE(ended_with(pass("in.wav", "out.aac"), 0));
  ffmpeg("-i out.aac heard.wav");
  const Samples heard = Clip(folder / "heard.wav", 0).read_all().channels[0];
  EXPECT_EQ(std::ranges::max_element(heard) - heard.begin(), 20000);
}

TEST_F(Media, SubtitlesFollowIntoAnotherContainerAndRotationIsNeverLost) {
  folder.write("s.srt", "1\n00:00:00,100 --> 00:00:01,000\nhello\n");
  write_video("a.mp4", "-i s.srt -c:v mpeg4 -c:s mov_text");
  for (const auto& [from, to] : {std::pair{"a.mp4", "b.mkv"}, {"b.mkv", "c.mp4"}}) {
    ASSERT_TRUE(ended_with(pass(from, to), 0));
    EXPECT_TRUE(contains(output_of(fmt::format("ffmpeg -v error -i {} -f srt -", to)), "hello"));
  }
  // The track's matrix, which FFmpeg's versions set by different flags.
  std::string video = folder.read("a.mp4");
  video.replace(video.rfind("tkhd", video.find("vide", video.rfind("moov"))) + 44, 20,
                "\0\0\0\0\0\1\0\0\0\0\0\0\xFF\xFF\0\0\0\0\0\0"s);
  folder.write("upright.mp4", video);
  ASSERT_TRUE(ended_with(pass("upright.mp4", "upright.mov"), 0));
  EXPECT_TRUE(contains(probe("upright.mov", "stream_side_data=rotation"), "rotation=-90"));
  EXPECT_TRUE(ended_with(pass("upright.mp4", "upright.mkv"), 2, "is rotated"));
}

TEST_F(Media, AFolderGivesEveryRecordingWhateverItsName) {
  write_video("v.mp4", "-c:v mpeg4");
  ffmpeg("-i in.wav -c:a alac a.m4a");
  const std::string odd = "-i x: $(a) 'b' %d.M4A";
  folder.write("in/" + odd, folder.read("a.m4a"));
  folder.write("in/a.mp4", folder.read("v.mp4"));
  folder.write("in/a.wav", sine(100, 0.1));
  ASSERT_TRUE(ended_with(pass("in", "out"), 0));
  EXPECT_EQ(Clip(folder / "out" / odd, 0).read_all().channels,
            Clip(folder / "a.m4a", 0).read_all().channels);
  EXPECT_EQ(picture_hash("out/a.mp4"), picture_hash("v.mp4"));
  EXPECT_EQ(probe_audio(folder / "out/a.wav").frames, 100);
}

TEST_F(Media, ACorpusTrainsAsItsConvertedCopyWouldAndPrefersThat) {
  write_ragged_recipe(folder);
  const auto train = [&](const std::string& out) {
    return run_tutti(folder, "train ragged.toml --device cpu --set train.epochs=1 --out " + out);
  };
  ASSERT_TRUE(ended_with(train("plain"), 0));
  folder.write("train/clean/0.m4a", "an original that is not read");
  ffmpeg("-i train/noisy/1.wav -c copy train/noisy/1.mka");
  remove(folder / "train/noisy/1.wav");
  ASSERT_TRUE(ended_with(train("mixed"), 0));
  EXPECT_EQ(folder.read("mixed/last.safetensors"), folder.read("plain/last.safetensors"));
}

TEST_F(Media, WhatCannotBeReadOrWrittenIsNamedAndLeavesNothing) {
  write_video("v.mp4", "-c:v mpeg4 -movflags +faststart");
  write_video("v.mkv", "-c:v mpeg4");
  write_video("mute.mp4", "-c:v mpeg4 -an");
  EXPECT_TRUE(ended_with(pass("mute.mp4", "out/a.mp4"), 2, "mute.mp4 has no sound"));
  for (const std::string name : {"v.mp4", "v.mkv"}) {
    folder.write("cut-" + name, folder.read(name).substr(0, folder.read(name).size() * 2 / 3));
    EXPECT_TRUE(ended_with(pass("cut-" + name, "out/a.mp4"), 2, "cut short")) << name;
  }
  EXPECT_TRUE(ended_with(pass("v.mp4", "out/a.webm"), 1, "cannot write out/a.webm: FFmpeg says"));
  EXPECT_TRUE(ended_with(pass("v.mp4", "out/a.amr"), 2, "cannot write .amr"));
  EXPECT_TRUE(
      ended_with(run_script(folder, "PATH=/none $0 enhance builtin:speech v.mp4 --out out/a.wav"),
                 1, "v.mp4 needs FFmpeg"));
  // FFmpeg by itself would follow a list to another file.
  folder.write("list.mp4", "ffconcat version 1.0\nfile in.wav\n");
  EXPECT_TRUE(ended_with(pass("list.mp4", "out/a.wav"), 2, "cannot read list.mp4"));
  EXPECT_TRUE(is_empty(folder / "out"));
}

TEST_F(Media, TagsCoverArtAndTimecodeStay) {
  ffmpeg("-f lavfi -i testsrc=s=16x16 -frames:v 1 cover.png");
  const std::string cover = "-i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic";
  // A comment that fills more than one Ogg page.
  const std::string comment = "-metadata comment=$(printf %070000d 7)";
  for (const auto& [name, flags] :
       {std::pair{"a.mp3", cover + " -write_id3v1 1"},
        {"a.flac", cover},
        {"a.m4a", cover},
        {"a.ogg", comment},
        {"a.opus", comment},
        {"a.aiff", "-write_id3v2 1"},
        {"a.wav", "-write_bext 1 -metadata time_reference=123456789"},
        {"wide.wav", "-rf64 always -write_bext 1 -metadata time_reference=5"}}) {
    SCOPED_TRACE(name);
    const std::string out = "out/"s + name;
    ffmpeg(
        fmt::format("-i in.wav {} -metadata title=Tête-à-tête -metadata artist=x {}", flags, name));
    ASSERT_TRUE(ended_with(pass(name, out), 0));
    const std::string tags = "format_tags:stream_tags=title,artist,comment";
    EXPECT_TRUE(contains(probe(out, tags), "Tête-à-tête"));
    EXPECT_EQ(probe(out, tags), probe(name, tags));
    EXPECT_EQ(probe_audio(folder / out).frames, probe_audio(folder / name).frames);
    if (flags.starts_with(cover)) {
      EXPECT_EQ(picture_hash(out), picture_hash(name));
    }
  }
  for (const auto& [from, to] : {std::pair{"a.flac", "b.mp3"},
                                 {"a.m4a", "b.flac"},
                                 {"a.wav", "b.m4a"},
                                 {"a.mp3", "b.wav"}}) {
    ASSERT_TRUE(ended_with(pass(from, to), 0));
    EXPECT_TRUE(contains(probe(to, "format_tags"), "Tête-à-tête")) << to;
  }
}

TEST_F(Media, ALossyFileKeepsItsBitRate) {
  ffmpeg("-stream_loop 3 -i in.wav long.wav");
  for (const auto& [name, flags] : {std::pair{"a.mp3", "-b:a 320k"},
                                    {"b.mp3", "-b:a 96k"},
                                    {"c.mp3", "-q:a 2"},
                                    {"d.mp3", "-ar 22050 -b:a 48k"},
                                    {"a.ogg", "-q:a 8"},
                                    {"b.ogg", "-q:a 1"},
                                    {"b.opus", "-b:a 200k"},
                                    {"a.m4a", "-b:a 64k"},
                                    {"b.m4a", "-b:a 200k"}}) {
    ffmpeg(fmt::format("-i long.wav {} {}", flags, name));
    ASSERT_TRUE(ended_with(pass(name, "out/"), 0));
    const auto bytes = static_cast<double>(file_size(folder / name));
    EXPECT_NEAR(static_cast<double>(file_size(folder / "out" / name)) / bytes, 1, 0.15) << name;
  }
  EXPECT_EQ(probe("out/a.mp3", "stream=bit_rate"), "stream|bit_rate=320000\n");
  EXPECT_EQ(probe("out/b.mp3", "stream=bit_rate"), "stream|bit_rate=96000\n");

  // At a low rate, Opus spends less on noise than it is told to.
  ffmpeg("-i long.wav -b:a 40k -vbr off a.opus");
  ffmpeg("-i a.opus -b:a 40k again.opus");
  ASSERT_TRUE(ended_with(pass("a.opus", "out/"), 0));
  const auto bytes = static_cast<double>(file_size(folder / "again.opus"));
  EXPECT_NEAR(static_cast<double>(file_size(folder / "out/a.opus")) / bytes, 1, 0.1);
}

}  // namespace
}  // namespace tutti::test
