#include "report/event_records.h"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <bit>
#include <chrono>

#include "data/image_file.h"

namespace tutti {
namespace {

using protozero::pbf_reader;
using protozero::pbf_writer;

static_assert(std::endian::native == std::endian::little);

// Field numbers, from TensorBoard's event.proto and summary.proto.
enum EventField { kWallTime = 1, kEventStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };
enum SummaryField { kSummaryValue = 1 };
enum ValueField { kValueTag = 1, kSimpleValue = 2, kImageValue = 4, kAudioValue = 6 };
enum ImageField { kImageHeight = 1, kImageWidth = 2, kEncodedImage = 4 };
enum AudioField { kAudioRate = 1, kAudioChannels, kAudioFrames, kEncodedAudio, kContentType };
enum SessionField { kSessionStatus = 1 };
constexpr int kSessionStart = 1;

constexpr std::size_t kRecordHead = 12;
constexpr std::size_t kRecordTail = 4;

template <class T>
std::string raw_bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

/// Followed by its CRC-32C, masked as the format demands.
std::string with_checksum(std::string bytes) {
  const std::uint32_t crc = ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()),
                                         static_cast<int>(bytes.size()), ~0U);
  bytes += raw_bytes(std::rotr(crc, 15) + 0xa282ead8U);
  return bytes;
}

std::string event_record(Index step, EventField field, const std::string& content) {
  std::string event;
  pbf_writer writer(event);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  writer.add_double(kWallTime, std::chrono::duration<double>(now).count());
  writer.add_int64(kEventStep, step);
  writer.add_bytes(field, content);
  return with_checksum(raw_bytes<std::uint64_t>(event.size())) + with_checksum(event);
}

void add_image(pbf_writer& summary, const std::string& tag, ImageSize size,
               const std::string& png) {
  pbf_writer value(summary, kSummaryValue);
  value.add_string(kValueTag, tag);
  pbf_writer image(value, kImageValue);
  image.add_int64(kImageHeight, size.height);
  image.add_int64(kImageWidth, size.width);
  image.add_bytes(kEncodedImage, png);
}

void add_audio(pbf_writer& summary, const std::string& tag, const AudioInfo& info,
               const std::string& wav) {
  pbf_writer value(summary, kSummaryValue);
  value.add_string(kValueTag, tag);
  pbf_writer audio(value, kAudioValue);
  audio.add_float(kAudioRate, static_cast<float>(info.rate));
  audio.add_int64(kAudioChannels, info.channels);
  audio.add_int64(kAudioFrames, info.frames);
  audio.add_bytes(kEncodedAudio, wav);
  audio.add_string(kContentType, "audio/wav");
}

bool holds_scalars(pbf_reader summary) {
  return summary.next(kSummaryValue) && summary.get_message().next(kSimpleValue);
}

}  // namespace

std::string opening_records(Index first_step) {
  std::string session;
  pbf_writer(session).add_enum(kSessionStatus, kSessionStart);
  return event_record(0, kFileVersion, "brain.Event:2") +
         event_record(first_step, kSessionLog, session);
}

std::string scalar_record(const Json& row) {
  std::string summary;
  pbf_writer writer(summary);
  for (const auto& item : row.items()) {
    if (item.key() == "step" || !item.value().is_number()) continue;
    std::string tag = item.key();
    if (const std::size_t dot = tag.find('.'); dot != std::string::npos) tag[dot] = '/';
    pbf_writer value(writer, kSummaryValue);
    value.add_string(kValueTag, tag);
    value.add_float(kSimpleValue, item.value().get<float>());
  }
  return event_record(row["step"].get<Index>(), kSummary, summary);
}

std::string media_record(const Gallery& gallery, bool with_inputs) {
  std::string summary;
  pbf_writer writer(summary);
  for (std::size_t i = 0; i < gallery.exhibits.size(); ++i) {
    const Exhibit& exhibit = gallery.exhibits[i];
    // A classifier's pictures say nothing without their captions.
    if (exhibit.panels.size() == 1) continue;
    for (const Panel& panel : exhibit.panels) {
      if (!with_inputs && panel.name != "enhanced" && panel.name != "predicted") continue;
      const std::string tag = fmt::format("example_{}/{}", i + 1, panel.name);
      add_image(writer, panel.wav.empty() ? tag : tag + "_spectrogram", panel.size, panel.png);
      if (!panel.wav.empty()) add_audio(writer, tag, exhibit.audio, panel.wav);
    }
  }
  if (!gallery.confusion.empty()) {
    const Image matrix = confusion_picture(gallery.confusion, std::ssize(gallery.classes));
    add_image(writer, "confusion/true_rows_predicted_columns", matrix.size, encode_png(matrix));
  }
  return event_record(gallery.step, kSummary, summary);
}

std::optional<EventRecord> read_record(std::istream& file) {
  constexpr std::uint64_t kMaxEventBytes = 1U << 28U;
  std::string head(kRecordHead, '\0');
  if (!file.read(head.data(), kRecordHead)) return std::nullopt;
  std::uint64_t size = 0;
  head.copy(reinterpret_cast<char*>(&size), sizeof(size));
  if (head != with_checksum(raw_bytes(size)) || size > kMaxEventBytes) return std::nullopt;
  std::string body(size + kRecordTail, '\0');
  if (!file.read(body.data(), std::ssize(body)) || body != with_checksum(body.substr(0, size))) {
    return std::nullopt;
  }

  EventRecord record{.bytes = std::ssize(head) + std::ssize(body)};
  for (pbf_reader event(body.data(), size); event.next();) {
    if (event.tag() == kEventStep) {
      record.step = event.get_int64();
    } else if (event.tag() == kSummary) {
      record.kind = holds_scalars(event.get_message()) ? EventRecord::Kind::Scalars
                                                       : EventRecord::Kind::Media;
    } else {
      event.skip();
    }
  }
  return record;
}

}  // namespace tutti
