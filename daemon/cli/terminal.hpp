#pragma once

#include <unistd.h>

#include <string_view>

// Output that is drawn over what was there before.
namespace spillway::cli {

bool can_redraw(int descriptor);

// On standard output. What does not fit the window is cut off.
void redraw_screen(std::string_view lines);

// On standard error. The cursor stays at the start of the line.
void redraw_line(std::string_view line);

}  // namespace spillway::cli
