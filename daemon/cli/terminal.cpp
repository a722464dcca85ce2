#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "base/posix.hpp"
#include "base/text.hpp"

namespace spillway::cli {
namespace {

constexpr std::string_view go_home = "\x1b[H";
constexpr std::string_view erase_rest_of_line = "\x1b[K";
constexpr std::string_view erase_rest_of_screen = "\x1b[J";
constexpr std::string_view stop_wrapping = "\x1b[?7l";
constexpr std::string_view wrap_again = "\x1b[?7h";

// Wrapping is off only within one write, so a command that is killed leaves the terminal as it was.
std::string in_one_row(std::string_view line) {
  return fmt::format("{}{}{}{}", erase_rest_of_line, stop_wrapping, line, wrap_again);
}

int window_rows() {
  winsize window{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return window.ws_row > 0 ? window.ws_row : 24;
}

}  // namespace

bool can_redraw(int descriptor) {
  return ::isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

void redraw_screen(std::string_view lines) {
  std::string screen;
  // The last row is for the cursor.
  for (int rows = window_rows() - 1; rows > 0 && !lines.empty(); --rows) {
    screen += in_one_row(take_until(lines, '\n')) + '\n';
  }
  const std::string rest = fmt::format("({} more)", counted(std::ranges::count(lines, '\n'), "line"));
  fmt::print("{}{}{}{}", go_home, screen, erase_rest_of_screen, lines.empty() ? "" : in_one_row(rest));
}

void redraw_line(std::string_view line) {
  fmt::print(stderr, "\r{}\r", in_one_row(line));
}

}  // namespace spillway::cli
