#include "report/tensorboard/event_records.h"

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>
#include <isa-l/crc.h>

#include <bit>
#include <chrono>

#include "core/error.h"
#include "data/image/io/image_file.h"

namespace tutti::report {
namespace {

// Messages are built and read by field number, so the build needs no schema.
using Message = google::protobuf::UnknownFieldSet;
using MessageField = google::protobuf::UnknownField;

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

std::string encoded(const Message& message) {
  std::string bytes;
  if (!message.SerializeToString(&bytes)) throw Error("a TensorBoard event is too large");
  return bytes;
}

std::string event_record(Index step, EventField field, const std::string& content) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  Message event;
  event.AddFixed64(kWallTime, std::bit_cast<std::uint64_t>(now.count()));
  event.AddVarint(kEventStep, step);
  event.AddLengthDelimited(field, content);
  const std::string bytes = encoded(event);
  return with_checksum(raw_bytes<std::uint64_t>(bytes.size())) + with_checksum(bytes);
}

void add_medium(Message& summary, const std::string& tag, ValueField kind, const Message& medium) {
  Message value;
  value.AddLengthDelimited(kValueTag, tag);
  value.AddLengthDelimited(kind, encoded(medium));
  summary.AddLengthDelimited(kSummaryValue, encoded(value));
}

void add_image(Message& summary, const std::string& tag, data::ImageSize size,
               const std::string& png) {
  Message image;
  image.AddVarint(kImageHeight, size.height);
  image.AddVarint(kImageWidth, size.width);
  image.AddLengthDelimited(kEncodedImage, png);
  add_medium(summary, tag, kImageValue, image);
}

void add_audio(Message& summary, const std::string& tag, const data::AudioInfo& info,
               const std::string& wav) {
  Message audio;
  audio.AddFixed32(kAudioRate, std::bit_cast<std::uint32_t>(static_cast<float>(info.rate)));
  audio.AddVarint(kAudioChannels, info.channels);
  audio.AddVarint(kAudioFrames, info.frames);
  audio.AddLengthDelimited(kEncodedAudio, wav);
  audio.AddLengthDelimited(kContentType, "audio/wav");
  add_medium(summary, tag, kAudioValue, audio);
}

/// The first such field, or null.
const MessageField* field_in(const Message& message, int number, MessageField::Type type) {
  for (int i = 0; i < message.field_count(); ++i) {
    const MessageField& field = message.field(i);
    if (field.number() == number && field.type() == type) return &field;
  }
  return nullptr;
}

bool read_inner(const Message& outer, int number, Message& inner) {
  const MessageField* field = field_in(outer, number, MessageField::TYPE_LENGTH_DELIMITED);
  return field != nullptr && inner.ParseFromString(field->length_delimited());
}

EventRecord::Kind kind_of_event(const Message& event) {
  Message summary;
  if (!read_inner(event, kSummary, summary)) return EventRecord::Kind::Opening;
  Message value;
  const bool scalars = read_inner(summary, kSummaryValue, value) &&
                       field_in(value, kSimpleValue, MessageField::TYPE_FIXED32) != nullptr;
  return scalars ? EventRecord::Kind::Scalars : EventRecord::Kind::Media;
}

}  // namespace

std::string opening_records(Index first_step) {
  Message session;
  session.AddVarint(kSessionStatus, kSessionStart);
  return event_record(0, kFileVersion, "brain.Event:2") +
         event_record(first_step, kSessionLog, encoded(session));
}

std::string scalar_record(const Json& row) {
  Message summary;
  for (const auto& item : row.items()) {
    if (item.key() == "step" || !item.value().is_number()) continue;
    std::string tag = item.key();
    if (const std::size_t dot = tag.find('.'); dot != std::string::npos) tag[dot] = '/';
    Message value;
    value.AddLengthDelimited(kValueTag, tag);
    value.AddFixed32(kSimpleValue, std::bit_cast<std::uint32_t>(item.value().get<float>()));
    summary.AddLengthDelimited(kSummaryValue, encoded(value));
  }
  return event_record(row["step"].get<Index>(), kSummary, encoded(summary));
}

std::string media_record(const Gallery& gallery, bool with_inputs) {
  Message summary;
  for (std::size_t i = 0; i < gallery.items.size(); ++i) {
    const GalleryItem& shown = gallery.items[i];
    // A classifier's pictures say nothing without their captions.
    if (shown.panels.size() == 1) continue;
    for (const Panel& panel : shown.panels) {
      if (!with_inputs && panel.name != "enhanced" && panel.name != "predicted") continue;
      const std::string tag = fmt::format("example_{}/{}", i + 1, panel.name);
      add_image(summary, panel.wav.empty() ? tag : tag + "_spectrogram", panel.size, panel.png);
      if (!panel.wav.empty()) add_audio(summary, tag, shown.audio, panel.wav);
    }
  }
  if (!gallery.confusion.empty()) {
    const data::Image matrix = confusion_picture(gallery.confusion, std::ssize(gallery.classes));
    add_image(summary, "confusion/true_rows_predicted_columns", matrix.size,
              data::encode_png(matrix));
  }
  return event_record(gallery.step, kSummary, encoded(summary));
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

  Message event;
  if (!event.ParseFromArray(body.data(), static_cast<int>(size))) return std::nullopt;
  const MessageField* step = field_in(event, kEventStep, MessageField::TYPE_VARINT);
  return EventRecord{.kind = kind_of_event(event),
                     .step = step != nullptr ? static_cast<Index>(step->varint()) : 0,
                     .bytes = std::ssize(head) + std::ssize(body)};
}

}  // namespace tutti::report
