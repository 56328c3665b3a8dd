// MP3, on libmpg123. Where a file does not state its length, libsndfile stops at an estimate.
#include <mpg123.h>
#include <sndfile.h>

#include "core/error.h"
#include "data/audio/io/audio_decoder.h"
#include "data/audio/io/bit_rate.h"

namespace tutti::data {
namespace {

/// A landmark is the place in the file of every so many packets: about half a minute.
constexpr off_t kLandmarkPackets = 1024;
/// A packet may borrow bits from as far back as this.
constexpr off_t kRunUpPackets = 256;

class MpegDecoder final : public AudioDecoder {
 public:
  explicit MpegDecoder(Path path) : path_(std::move(path)), handle_(mpg123_new(nullptr, nullptr)) {
    if (!handle_) throw std::bad_alloc();
    mpg123_param(get(), MPG123_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2, 0);
    mpg123_param(get(), MPG123_RESYNC_LIMIT, 1 << 16, 0);
    mpg123_param(get(), MPG123_INDEX_SIZE, -1024, 0);
    long rate = 0;
    int channels = 0;
    int encoding = 0;
    mpg123_frameinfo packet{};
    errno = 0;
    if (mpg123_open(get(), path_.c_str()) != MPG123_OK ||
        mpg123_getformat(get(), &rate, &channels, &encoding) != MPG123_OK ||
        encoding != MPG123_ENC_FLOAT_32 || mpg123_info(get(), &packet) != MPG123_OK) {
      check_system_error(path_, errno);
      throw InputError("cannot read {} as audio: it has no MP3 packets", path_.string());
    }
    info = {.rate = rate,
            .channels = channels,
            .format = SF_FORMAT_MPEG | (SF_FORMAT_MPEG_LAYER_I + packet.layer - 1)};
  }

  void measure() override {
    // Without a file size there is no estimate, but only what a header states.
    mpg123_set_filesize(get(), 0);
    const Index stated = mpg123_length(get());
    if (mpg123_scan(get()) != MPG123_OK) {
      throw InputError("{} is damaged: {}", path_.string(), mpg123_strerror(get()));
    }
    info.frames = std::max<Index>(mpg123_length(get()), 0);
    // Encoders differ on whether the packet with the header counts.
    if (stated > info.frames + Index{2} * mpg123_spf(get())) {
      refuse_missing_samples(path_, {.frames = stated});
    }
    off_t* places = nullptr;
    off_t step = 0;
    std::size_t count = 0;
    if (mpg123_index(get(), &places, &step, &count) != MPG123_OK || step != 1) return;
    for (std::size_t i = 0; count > kLandmarkPackets && i < count; i += kLandmarkPackets) {
      info.landmarks.push_back(places[i]);
    }
  }

  Index approach(Index frame, const AudioInfo& known) override {
    const off_t packet = frame / mpg123_spf(get()) - kRunUpPackets;
    if (packet <= 0 || crops_match_whole(known)) return 0;
    std::vector<off_t> places(known.landmarks.begin(), known.landmarks.end());
    if (!places.empty()) mpg123_set_index(get(), places.data(), kLandmarkPackets, places.size());
    if (mpg123_seek_frame(get(), packet, SEEK_SET) != packet) refuse_missing_samples(path_, known);
    return mpg123_tell(get());
  }

  Index read(std::span<float> samples) override {
    std::size_t bytes = 0;
    const int status = mpg123_read(get(), samples.data(), samples.size_bytes(), &bytes);
    if (status == MPG123_NEW_FORMAT) {
      throw InputError("{} changes its rate or channels on the way; split it or convert it",
                       path_.string());
    }
    return static_cast<Index>(bytes / sizeof(float)) / info.channels;
  }

  /// Its header may be silent on this, or wrong.
  BitRate scan_bit_rate() {
    Index packets = 0;
    Index total = 0;
    Index most = 0;
    mpg123_frameinfo packet{};
    for (int status = 0;
         (status = mpg123_framebyframe_next(get())) == MPG123_OK || status == MPG123_NEW_FORMAT;
         ++packets) {
      mpg123_info(get(), &packet);
      total += packet.bitrate;
      most = std::max<Index>(most, packet.bitrate);
    }
    return {1000 * total / std::max<Index>(packets, 1), total == most * packets};
  }

 private:
  struct Delete {
    void operator()(mpg123_handle* handle) const { mpg123_delete(handle); }
  };

  mpg123_handle* get() const { return handle_.get(); }

  Path path_;
  std::unique_ptr<mpg123_handle, Delete> handle_;
};

}  // namespace

bool starts_as_mpeg(const InputFile& file) {
  // Eleven ones; and a layer, which AAC lacks.
  const std::uint64_t start = unsigned_in(file.read({id3_tag_bytes(file), 2}), true);
  return start >= 0xFFE0 && (start & 6U) != 0;
}

std::unique_ptr<AudioDecoder> open_mpeg(const Path& path) {
  return std::make_unique<MpegDecoder>(path);
}

BitRate mpeg_bit_rate(const Path& path) { return MpegDecoder(path).scan_bit_rate(); }

}  // namespace tutti::data
