#include "data/audio/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/floats.h"

namespace tutti::data {

Spool::Spool(Index rate, Index channels) : track_{rate, channels} {
  const Path folder = std::filesystem::temp_directory_path();
  const std::string shown = fmt::format("a temporary file in {} (TMPDIR)", folder.string());
  std::string name = folder / "tutti-XXXXXX";
  file_ = std::make_shared<Descriptor>(::mkostemp(name.data(), O_CLOEXEC), shown);
  ::unlink(name.c_str());
  track_.open = [file = file_, channels] {
    return [file, channels, offset = Index{0}](Index count) mutable {
      Samples samples(count * channels);
      const Index bytes = bytes_of<float>(std::ssize(samples));
      if (::pread(file->number(), samples.data(), bytes, offset) != bytes) {
        throw Error("cannot read {}: {}", file->name(), last_system_error());
      }
      offset += bytes;
      return separated(samples, channels);
    };
  };
}

void Spool::add(const Channels& frames) {
  file_->write(bytes_in(interleaved(frames)));
  track_.length += frames_in(frames);
}

}  // namespace tutti::data
