#include "report/tensorboard/event_folder.h"

#include <charconv>

#include "core/error.h"
#include "core/heartbeat.h"
#include "report/tensorboard/event_records.h"

namespace tutti::report {
namespace {

constexpr std::string_view kEventPrefix = "events.out.tfevents.";
constexpr std::string_view kEventSuffix = ".tutti";

/// Zero for a file that is not tutti's. Invocations are numbered since clocks can go back.
int invocation_of(const std::string& name) {
  int number = 0;
  if (name.starts_with(kEventPrefix) && name.ends_with(kEventSuffix)) {
    std::from_chars(name.data() + kEventPrefix.size(), name.data() + name.size(), number);
  }
  return number;
}

}  // namespace

EventFolder::EventFolder(const run::RunFiles& files, Index step) {
  create_directories(files.tensorboard);
  Index latest = 0;
  for (const Path& path : std::filesystem::directory_iterator(files.tensorboard)) {
    const Index invocation = invocation_of(path.filename());
    if (invocation > 0) cut(path, step);
    latest = std::max(latest, invocation);
  }
  path_ = files.tensorboard / fmt::format("{}{:06}{}", kEventPrefix, latest + 1, kEventSuffix);
  file_.open(path_, std::ios::binary);
  append(opening_records(scalar_step_ + 1));
  files.for_each_row([&](const Json& row) {
    if (row["step"] > scalar_step_) add(row);
  });
}

void EventFolder::cut(const Path& path, Index step) {
  std::ifstream file(path, std::ios::binary);
  Index bytes = 0;
  Index kept = 0;
  for (auto record = read_record(file); record && record->step <= step;
       record = read_record(file)) {
    beat();
    bytes += record->bytes;
    if (record->kind == EventRecord::Kind::Opening) continue;
    Index& latest = record->kind == EventRecord::Kind::Media ? media_step_ : scalar_step_;
    latest = std::max(latest, record->step);
    kept = bytes;
  }
  if (kept == 0) {
    remove(path);
  } else {
    resize_file(path, kept);
  }
}

void EventFolder::add(const Json& row) { append(scalar_record(row)); }

void EventFolder::add(const Gallery& gallery) {
  append(media_record(gallery, media_step_ == 0));
  media_step_ = gallery.step;
}

void EventFolder::append(const std::string& records) {
  if (!(file_ << records).flush()) {
    throw Error("cannot write {}: {}", path_.string(), last_system_error());
  }
}

}  // namespace tutti::report
