#include "core/file_progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/terminal.h"

namespace tutti {

FileProgress::~FileProgress() { clear_line(); }

void FileProgress::advance(Index frames, Index rate) {
  const std::lock_guard lock(mutex_);
  seconds_done_ += static_cast<double>(frames) / static_cast<double>(rate);
  const double gap = watch_.seconds() - shown_at_;
  if (stderr_is_terminal() ? gap > 0.1 || shown_at_ == 0 : gap > 60) show();
}

void FileProgress::file_done() {
  const std::lock_guard lock(mutex_);
  ++files_done_;
  if (stderr_is_terminal()) show();
}

void FileProgress::show() {
  shown_at_ = watch_.seconds();
  // The seconds come in any order, so their sum may end just short of the whole.
  const double share = files_done_ == files_ ? 1 : std::clamp(seconds_done_ / seconds_, 1e-9, 1.0);
  const std::string text =
      fmt::format("{}/{}  {:.0f}%  {} left", files_done_, counted(files_, "file"), 100 * share,
                  duration_text(shown_at_ * (1 - share) / share));
  if (stderr_is_terminal()) {
    draw_over(behind_bar(text, share, terminal_columns() - 42));
  } else {
    notice(text);
  }
}

}  // namespace tutti
