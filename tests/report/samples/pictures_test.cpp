#include "data/audio/io/audio_pipe.h"
#include "report/html/chart.h"
#include "report/html/markup.h"
#include "report/samples/class_pictures.h"
#include "report/samples/colours.h"
#include "report/samples/spectrogram.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

RgbColour colour_at(const Image& image, Index y, Index x) {
  const Index at = 3 * (y * image.size.width + x);
  return {image.values[at], image.values[at + 1], image.values[at + 2]};
}

TEST(Spectrogram, AToneLiesAtItsFrequencyWithItsPower) {
  // 2 kHz is bin 64 of 512, and a Hann window gives it the magnitude amplitude · 512 / 4.
  const Image image = spectrogram({16'000, {sine(8000, 0.125, 0.5)}});
  ASSERT_EQ(image.size, (ImageSize{256, 32}));
  for (Index row = 0; row < 256; ++row) {
    const float decibels = image.values[row * 32 + 10];
    if (row == 255 - 64) {
      EXPECT_NEAR(decibels, 20 * std::log10(64.0), 0.01);
    } else if (std::abs(row - (255 - 64)) > 1) {
      EXPECT_LT(decibels, -40) << row;
    }
  }
}

TEST(Spectrogram, OneSampleAtAnyRateAndValuesOffTheScaleGiveColours) {
  for (const Index rate : {kMinSampleRate, Index{44'100}, kMaxSampleRate}) {
    const Image image = spectrogram({rate, {{0.5F}, {0.0F}}});
    EXPECT_EQ(image.size.width, 1);
    EXPECT_TRUE(all_finite(image.values));
  }
  const Image painted = painted_spectrogram({{1, 4}, 1, {NAN, -500, INFINITY, -30}}, 10);
  EXPECT_EQ(colour_at(painted, 0, 0), heat_colour(0));
  EXPECT_EQ(colour_at(painted, 0, 1), heat_colour(0));
  EXPECT_EQ(colour_at(painted, 0, 2), heat_colour(1));
  EXPECT_EQ(colour_at(painted, 0, 3), heat_colour(0.5));
}

TEST(WavBytes, LibsndfileReadsThemClippedAndWithoutNaN) {
  const ScratchFolder folder;
  const Path file = folder.write("a.wav", wav_bytes({22'050, {{0.25F, 7, NAN}, {-0.5F, -7, 0}}}));
  EXPECT_EQ(probe_audio(file).frames, 3);
  const Audio audio = read_audio(file, {0, 3});
  EXPECT_EQ(audio.rate, 22'050);
  EXPECT_EQ(audio.channels, (std::vector<Samples>{{0.25F, 32767 / 32768.0F, 0}, {-0.5F, -1, 0}}));
}

TEST(ClassPictures, AnOverlayTintsObjectsAndHatchesWhatIsNotScored) {
  const Image image{{1, 5}, 1, Samples(5, 0.5F)};
  const Image result = overlay(image, {{1, 5}, 1, {-1, 0, 2, 2, 2}});
  EXPECT_EQ(colour_at(result, 0, 0), (RgbColour{0.75F, 0.75F, 0.75F}));
  EXPECT_EQ(colour_at(result, 0, 1), (RgbColour{0.5F, 0.5F, 0.5F}));
  EXPECT_EQ(colour_at(result, 0, 2), class_colour(2));
  EXPECT_NEAR(colour_at(result, 0, 4)[0], (0.5 + class_colour(2)[0]) / 2, 1e-6);
}

TEST(ClassPictures, TrueClassesAreRowsHoweverManyThereAre) {
  for (const Index classes : {2, 4096}) {
    const Image image = confusion_picture(std::vector<Confusion>{{0, classes - 1, 7}}, classes);
    ASSERT_EQ(image.size, (ImageSize{512, 512}));
    EXPECT_EQ(colour_at(image, 0, 511), heat_colour(1));
    EXPECT_EQ(colour_at(image, 511, 0), heat_colour(0));
  }
}

TEST(Charts, PointsLieWhereTheAxesSay) {
  const std::string html = chart_html({"a<b", {}, {{50, 0.25}, {100, 1}}}, 100, 50);
  EXPECT_TRUE(contains(html, "<b>a&lt;b</b>"));
  // The plot spans 54 to 342 for steps 0 to 100, and 184 to 10 for values 0.2 to 1.
  EXPECT_TRUE(contains(html, R"(y="184.0">0.2<)"));
  EXPECT_TRUE(contains(html, R"(y="10.0">1<)"));
  EXPECT_TRUE(contains(html, R"(x="342.0" y="201">100<)"));
  EXPECT_TRUE(contains(html, R"(points="198.0,173.1 342.0,10.0 ")"));
  EXPECT_TRUE(contains(html, R"(class="best" d="M198.0)"));
}

TEST(Charts, ALongCurveIsThinnedAndKeepsItsSpike) {
  Chart chart{"loss", std::vector<CurvePoint>(100'000)};
  for (int i = 0; i < 100'000; ++i) chart.train[i] = {i + 1.0, i == 777 ? 1000.0 : 1.0};
  const std::string html = chart_html(chart, 100'000, 0);
  EXPECT_LT(html.size(), 12'000);
  EXPECT_TRUE(contains(html, "log scale"));
  EXPECT_TRUE(contains(html, ",10.0 "));
}

TEST(Charts, FlatAndExtremeCurvesHaveFiniteCoordinates) {
  for (const double value : {0.0, -3.0, 1e-30, 1e38}) {
    for (const double other : {value, 1.0}) {
      const std::string html = chart_html({"x", {{1, value}}, {{1, other}}}, 1, 1);
      EXPECT_EQ(html.find("nan"), std::string::npos) << html;
      EXPECT_EQ(html.find("inf"), std::string::npos) << html;
    }
  }
}

TEST(Markup, TextStaysTextAndBytesBecomeBase64) {
  EXPECT_EQ(html_text(R"(<a b="&lt;" c='d'>)"), "&lt;a b=&quot;&amp;lt;&quot; c=&#39;d&#39;&gt;");
  EXPECT_EQ(data_uri("a/b", "foob"), "data:a/b;base64,Zm9vYg==");  // from RFC 4648
}

}  // namespace
}  // namespace tutti::test
