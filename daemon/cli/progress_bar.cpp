#include "cli/progress_bar.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "cli/terminal.hpp"

namespace spillway::cli {

ProgressBar::ProgressBar() : is_visible_(can_redraw(STDERR_FILENO)) {}

void ProgressBar::show(std::optional<double> fraction, std::string_view caption) {
  constexpr Millis frame_time = 100ms;
  constexpr std::size_t width = 20;
  if (!is_visible_ || (drawn_ && Clock::now() - *drawn_ < frame_time)) return;
  drawn_ = Clock::now();
  std::string bar;
  if (fraction) {
    const double done = std::min(*fraction, 1.0);
    bar = fmt::format("[{:{}}] {:3}%  ", std::string(static_cast<std::size_t>(done * width), '#'), width,
                      static_cast<int>(done * 100));
  }
  redraw_line(bar + printable(caption));
}

void ProgressBar::clear() {
  if (std::exchange(drawn_, std::nullopt)) redraw_line("");
}

}  // namespace spillway::cli
