#include "core/error.h"
#include "core/random.h"
#include "data/audio/whole_tracks.h"
#include "data/corpus/list_file.h"
#include "support/audio_splits.h"

namespace tutti::test {
namespace {

/// Four pairs, as plain files `u0` to `u3`, and as one session in which others lie between them.
class Manifests : public testing::Test {
 protected:
  static constexpr Index kLength = 1000;

  Manifests() {
    Samples clean_session;
    Samples noisy_session;
    for (int i = 0; i < 4; ++i) {
      clean.push_back(uniform_noise(kLength, i, 0.3));
      std::fill_n(clean[i].begin(), 300, 0);  // a pause tells the clean side from the noisy one
      noisy.push_back(uniform_noise(kLength, 10 + i, 0.02));
      std::ranges::transform(noisy[i], clean[i], noisy[i].begin(), std::plus());
      folder.write(fmt::format("clean/u{}.wav", i), clean[i]);
      folder.write(fmt::format("noisy/u{}.wav", i), noisy[i]);
      clean_session.insert(clean_session.end(), clean[i].begin(), clean[i].end());
      noisy_session.insert(noisy_session.end(), noisy[i].begin(), noisy[i].end());
      for (Samples* session : {&clean_session, &noisy_session}) {
        session->resize(session->size() + kLength, 0.25F);
      }
    }
    folder.write("long/c.wav", clean_session);
    folder.write("long/n.wav", noisy_session);
  }

  /// `format` gets a pair's number, its start and stop in samples, and then in seconds.
  void list(const std::string& name, const std::string& head, const std::string& format) const {
    std::string text = head;
    for (const Index i : {2, 0, 3, 1}) {
      text += fmt::format(fmt::runtime(format), i, 2000 * i, 2000 * i + kLength, 0.25 * i,
                          0.25 * i + 0.125);
    }
    folder.write(name, text);
  }

  static std::string columns(const std::string& file, const std::string& more = "") {
    return fmt::format(
        "clean = {{ path = '{0}', column = 'c'{1} }}\nnoisy = {{ path = '{0}', column = 'n'{1} }}",
        file, more);
  }

  /// All that training and validation get of it, at a rate that needs resampling too.
  std::vector<Samples> examples(const std::string& keys) const {
    std::vector<Samples> all;
    for (const Index rate : {8000, 11025}) {
      DataOptions options = audio_options(folder, "[train]\n" + keys);
      options.sample_rate = rate;
      const Corpus corpus = index_afresh(options);
      refuse_problems(corpus.problems);
      const Segments segments(corpus.train, {200, 1});
      const WholeFiles whole(corpus.train);
      for (Index i = 0; i < segments.size() + whole.size(); ++i) {
        const Example each =
            i < segments.size() ? segments.load(1, i) : whole.load(i - segments.size());
        all.insert(all.end(), {each.clean, each.noisy});
      }
      for (const Recording& recording : corpus.train.recordings) {
        all.push_back(track_of(recording.clean).open()(recording.clean.length()).at(0));
      }
    }
    return all;
  }

  void expect_plain(const std::string& keys) const {
    EXPECT_TRUE(examples(keys) == examples("clean = 'clean'\nnoisy = 'noisy'")) << keys;
  }

  std::string refusal(const std::string& keys) const {
    return message_of<InputError>([&] { examples(keys); });
  }

  ScratchFolder folder;
  std::vector<Samples> clean;
  std::vector<Samples> noisy;
};

TEST_F(Manifests, PairByJoinsNamesThatDiffer) {
  for (int i = 0; i < 4; ++i) {
    folder.write(fmt::format("c/clean_fileid_{}.wav", i), clean[i]);
    folder.write(fmt::format("n/book_{}_snr5_fileid_{}.wav", 7 - i, i), noisy[i]);
  }
  const std::string keys = "clean = 'c'\nnoisy = 'n'\n";
  expect_plain(keys + R"(pair_by = 'fileid_(\d+)')");
  EXPECT_TRUE(contains(refusal(keys), "give a pattern for that as pair_by"));
  EXPECT_TRUE(contains(refusal(keys + "pair_by = 'fileid'"), R"(finds "fileid" in several)"));
  EXPECT_TRUE(contains(refusal(keys + R"(pair_by = 'clean.*')"), R"(does not match "book_4)"));
  EXPECT_TRUE(contains(refusal("clean = 'c'\nnoise = 'n'\npair_by = 'x'"), "only to pairs"));
}

TEST_F(Manifests, OneCleanFileServesSeveralNoisyOnesAndTheyAreHeldOutTogether) {
  for (int i = 0; i < 8; ++i) folder.write(fmt::format("n/u{}_snr{}.wav", i / 2, i), noisy[i / 2]);
  const Corpus corpus = audio_corpus(
      folder, "valid_fraction = 0.5\ntrain = { clean = 'clean', noisy = 'n', pair_by = '^u.' }");
  ASSERT_EQ(corpus.problems, std::vector<std::string>());
  EXPECT_EQ(corpus.warnings, std::vector<std::string>());
  EXPECT_EQ(corpus.train.recordings.size() + corpus.valid.recordings.size(), 8U);
  for (const Recording& each : corpus.train.recordings) {
    EXPECT_TRUE(each.noisy.value().path().filename().string().starts_with(each.name));
    EXPECT_EQ(std::ranges::count(corpus.valid.recordings, each.name, &Recording::name), 0);
  }
}

TEST_F(Manifests, ComposedAndDecomposedNamesAreOne) {
  // Decomposed, the last would sort first.
  const std::array<std::pair<const char*, const char*>, 4> names{
      {{"f", "f"}, {"g", "g"}, {"\u00E8", "e\u0300"}, {"\u00E9", "e\u0301"}}};
  std::string listed;
  for (int i = 0; i < 4; ++i) {
    folder.write(fmt::format("o\u0308/{}.wav", names[i].second), clean[i]);
    folder.write(fmt::format("n/{}.wav", names[i].first), noisy[i]);
    listed += fmt::format("\u00F6/{}.wav\n", names[i].first);
  }
  folder.write("c.txt", listed);
  expect_plain("clean = 'o\u0308'\nnoisy = 'n'");
  expect_plain("clean = 'c.txt'\nnoisy = 'n'");
  const std::string rest = "[train]\nclean = 'c.txt'\nnoisy = 'n'\nexclude = 'e\u0301*'";
  EXPECT_EQ(audio_corpus(folder, rest).train.recordings.size(), 3U);
}

TEST_F(Manifests, TwoColumnsPairByRow) {
  for (int i = 0; i < 4; ++i) folder.write(fmt::format("mix/{}.wav", 2000 * i % 7), noisy[i]);
  std::string table = "ID,n,c,length\n";
  std::string lines;
  std::string keyed = "{\n";
  for (const int i : {3, 1, 0, 2}) {
    const std::string n = fmt::format("mix/{}.wav", 2000 * i % 7);
    table += fmt::format("x{},{},clean/u{}.wav,1000\n", 9 - i, n, i);
    lines += fmt::format(R"({{"n": "{}", "tags": [{{}}], "c": "clean/u{}.wav", "duration": 0.1}})"
                         "\r\n",
                         n, i);
    keyed += fmt::format(R"("x{1}": {{"n": "{{data_root}}/{0}", "c": "$root/clean/u{1}.wav"}}{2})",
                         n, i, i == 2 ? "}" : ",\n");
  }
  for (const auto& [name, text] :
       {std::pair{"m.csv", table}, {"m.json", lines}, {"m.jsonl", lines}}) {
    folder.write(name, text);
    expect_plain(columns(name));
  }
  folder.write("lists/m.json", keyed);
  expect_plain(columns("lists/m.json", ", root = '.'"));
  EXPECT_TRUE(contains(refusal(columns("lists/m.json")), "start with $root; set root"));
  folder.write("lists/m.csv", table);
  EXPECT_TRUE(contains(refusal(columns("lists/m.csv")), "another folder, set root"));
  EXPECT_TRUE(contains(refusal("clean = 'm.csv'\nnoisy = 'm.csv'"), "set column"));
  EXPECT_TRUE(contains(refusal(columns("clean")), "column and root do not apply"));
}

TEST_F(Manifests, KaldiPairsByIdAndNeverRunsACommand) {
  for (int i = 0; i < 4; ++i) folder.write(fmt::format("a b/{}.wav", 2000 * i), noisy[i]);
  list("k/spk1.scp", "", "u{0} clean/u{0}.wav\n");
  list("k/wav.scp", "\n", "u{0}\t a b/{1}.wav \r\n");
  const std::string keys =
      "clean = { path = 'k/spk1.scp', root = '.' }\nnoisy = { path = 'k/wav.scp', root = '.' }";
  expect_plain(keys);
  for (const auto& [line, cause] :
       {std::pair{"u0 touch " + (folder / "ran").string() + " |", "wav.scp:1: this is a command"},
        {"u0 feats.ark:12", "archive"},
        {"u0 a.wav\nu0 b.wav", "wav.scp:2: the id \"u0\" stands above"},
        {"../u0 a.wav", "out of a folder"},
        {"a.wav", "an id and a path"}}) {
    folder.write("k/wav.scp", line);
    EXPECT_TRUE(contains(refusal(keys), cause));
  }
  EXPECT_FALSE(exists(folder / "ran"));

  folder.write("k/spk1.scp", "rec long/c.wav");
  folder.write("k/wav.scp", "rec long/n.wav");
  list("k/segments", "", "u{0} rec {3} {4}\n");
  expect_plain(keys);
  folder.write("k/segments", "u0 other 0 1");
  EXPECT_TRUE(contains(refusal(keys), "segments:1: "));
}

TEST_F(Manifests, SegmentsReadAsFilesThatWereCut) {
  const std::array<std::array<const char*, 3>, 7> forms{{
      {"s.csv", "ID,duration,c,n,start,stop\n", "u{0},0.125,long/c.wav,long/n.wav,{1},{2}\n"},
      {"s.csv", "c,n,start,end\n", "long/c.wav,long/n.wav,{3},{4}\n"},
      {"s.csv", "c;n;Start (s);End (s)\n", "long/c.wav;long/n.wav;{3};{4}\n"},
      {"s.csv", "c,n,start_sample,end_sample\n", "long/c.wav,long/n.wav,{1}.0,{2}.0\n"},
      {"s.csv", "c;n;offset;duration\n", "long/c.wav;long/n.wav;{3};0,125\n"},
      {"s.tsv", "c\tn\tstart_ms\tduration_ms\n", "long/c.wav\tlong/n.wav\t{3}e3\t125\n"},
      {"s.jsonl", "",
       R"({{"c": "long/c.wav", "n": "long/n.wav", "offset": {3}, "duration": 0.125}})"
       "\n"},
  }};
  for (const auto& [name, head, row] : forms) {
    SCOPED_TRACE(head);
    list(name, head, row);
    expect_plain(columns(name));
  }
  list("s.csv", "c,n,start,stop\n", "long/c.wav,long/n.wav,{1},{2}\n");
  EXPECT_TRUE(contains(refusal(columns("s.csv")), "their unit is unclear"));
  expect_plain(columns("s.csv", ", time_unit = 'samples'"));
  EXPECT_TRUE(contains(refusal(columns("s.csv", ", time_unit = 'seconds'")), "has no segment"));
  const Corpus whole = audio_corpus(folder, "[train]\n" + columns("s.csv", ", segments = false"));
  EXPECT_EQ(whole.train.seconds(), 4);
}

TEST_F(Manifests, SegmentsThatCanBeReadInTwoWaysAreRefused) {
  for (const auto& [text, cause] :
       {std::pair{"start,stop,duration\nlong/c.wav,0,2000,0.125", "was it resampled?"},
        {"start,stop,duration\nlong/c.wav,0,125,125", "unit is unclear"},
        {"start,stop,duration\nlong/c.wav,0,125,0.125", "unit is unclear"},
        {"start,stop,duration\nlong/c.wav,0,1.000,0.125", "unit is unclear"},
        {"start,stop\nlong/c.wav,0.5,", "only one end"},
        {"offset,duration\nlong/c.wav,,0.5", "only one end"},
        {"onset,offset\nlong/c.wav,0.1,0.2", "could be the start"},
        {"start\nlong/c.wav,0.1", "no \"stop\" or \"duration\""},
        {"start_ms,end_sec\nlong/c.wav,0,1", "differ in their unit"},
        {"start,stop\nlong/c.wav,0,\"1,000\"", "s.csv:2: \"1,000\" is not a time"},
        {"start,stop\nlong/c.wav,0.2,0.2", "is empty"},
        {"start,stop\nlong/c.wav,0.5,1.6", "has no segment"}}) {
    folder.write("s.csv", "wav,"s + text);
    EXPECT_TRUE(contains(refusal("clean = 's.csv'\nnoise = 'builtin:pink'"), cause));
  }
}

TEST_F(Manifests, OnlySegmentsThatOverlapCountAsTheSameSpeech) {
  list("s.csv", "c,n,start,end\n", "long/c.wav,long/n.wav,{3},{4}\n");
  const auto with_test = [&](const char* times) {
    folder.write("t.csv", "wav,start,end\nlong/c.wav,"s + times);
    return audio_corpus(folder,
                        "test = { clean = 't.csv', noise = 'builtin:pink' }\n"
                        "train.clean = { path = 's.csv', column = 'c' }\n[train.noise]\n" +
                            columns("s.csv"));
  };
  const auto noises = [](const Corpus& corpus) {
    return std::get<1>(corpus.train.noise.at(0).sound).size();
  };
  EXPECT_EQ(with_test("0.125,0.25").warnings, std::vector<std::string>());
  EXPECT_EQ(noises(with_test("0.125,0.25")), 4U);
  EXPECT_TRUE(contains(with_test("0.125,0.26").warnings.at(0), "(samples 1000 to 2080) overlaps"));
  EXPECT_EQ(noises(with_test("0.125,0.26")), 3U);
}

TEST_F(Manifests, AShortTailIsLeftOutButADelayIsNot) {
  const std::array<Index, 4> tails{1, 2, 160, 799};
  for (int i = 0; i < 4; ++i) {
    (i % 2 == 0 ? clean : noisy)[i].resize(kLength + tails[i], 0.5F);
    folder.write(fmt::format("c/u{}.wav", i), clean[i]);
    folder.write(fmt::format("n/u{}.wav", i), noisy[i]);
  }
  const std::string keys = "clean = 'c'\nnoisy = 'n'";
  expect_plain(keys);
  noisy[3].push_back(0);
  folder.write("n/u3.wav", noisy[3]);
  EXPECT_TRUE(contains(refusal(keys), "has 1800 samples but"));
  noisy[3].resize(kLength);
  noisy[3].insert(noisy[3].begin(), 40, 0);
  folder.write("n/u3.wav", noisy[3]);
  EXPECT_TRUE(contains(refusal(keys), "is late by 5 ms; pairs must be aligned"));
}

TEST_F(Manifests, AnyPathAndSegmentComeBackFromEachForm) {
  const std::array<std::string, 10> pieces{"a", " b", ",", "\"", ";", "é", "'", "=", "<", "#"};
  Random random(1, "manifest");
  for (int trial = 0; trial < 100; ++trial) {
    std::string name = "x";
    std::string doubled = name;
    std::string escaped = name;
    for (Index left = random.below(8); left > 0; --left) {
      const std::string& piece = pieces[random.below(pieces.size())];
      name += piece;
      doubled += piece == "\"" ? piece + piece : piece;
      escaped += piece == "\"" ? "\\\"" : piece;
    }
    const Index rate = 8000 + random.below(40000);
    const Range frames{random.below(1 << 30), 1 + random.below(1 << 20)};
    const auto seconds = [&](Index count) {
      return fmt::format("{:.7f}", static_cast<double>(count) / static_cast<double>(rate));
    };
    const std::string start = seconds(frames.first);
    folder.write("p.csv", fmt::format("wav,start,stop\n\"{}.wav\",{},{}", doubled, start,
                                      seconds(frames.end())));
    folder.write("p.jsonl",
                 fmt::format(R"({{"audio_filepath":"{}.wav","offset":{},"duration":{}}})", escaped,
                             start, seconds(frames.count)));
    folder.write("p.scp", fmt::format("r {}.wav", name));
    folder.write("segments", fmt::format("u r {} {}", start, seconds(frames.end())));
    for (const char* form : {"p.csv", "p.jsonl", "p.scp"}) {
      const ListedFile file = read_list_file({folder / form}).at(0);
      EXPECT_EQ(file.path, folder / (name + ".wav")) << form;
      EXPECT_EQ(file.segment.value().frames_in("", Index{1} << 31, rate), frames) << form;
    }
  }
}

TEST(Bandwidth, CheckSaysWhenNoSpeechFillsTheRecipesBand) {
  const ScratchFolder folder;
  const auto warnings = [&](const std::string& files) {
    return index_afresh(
               audio_options(folder, "train.noise = 'builtin:pink'\ntrain.clean = " + files),
               Scrutiny::Close)
        .warnings;
  };
  folder.write("slow.wav", Audio{4000, {uniform_noise(4000, 1, 0.3)}});
  folder.write("dull.wav", sine(4000, 0.125));
  folder.write("full.wav", uniform_noise(4000, 1, 0.3));
  EXPECT_TRUE(contains(warnings("'slow.wav'").at(0), "no file has a rate over 4000 Hz"));
  EXPECT_TRUE(contains(warnings("'dull.wav'").at(0), "ends near 1.0 kHz"));
  EXPECT_TRUE(contains(warnings("['slow.wav', 'dull.wav']").at(0), "ends near 2.0 kHz"));
  EXPECT_EQ(warnings("['slow.wav', 'dull.wav', 'full.wav']"), std::vector<std::string>());
}

}  // namespace
}  // namespace tutti::test
