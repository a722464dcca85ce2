#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace spillway::cli {

// One line on standard error that is redrawn in place. It shows nothing unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  bool is_visible() const { return is_visible_; }
  // Without a fraction there is only the caption.
  void show(std::optional<double> fraction, std::string_view caption);
  // Before anything else is printed.
  void clear();

 private:
  const bool is_visible_;
  std::optional<Instant> drawn_;
};

}  // namespace spillway::cli
