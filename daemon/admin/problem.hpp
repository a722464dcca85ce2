#pragma once

#include <string>
#include <vector>

#include "base/names.hpp"

namespace spillway {

// Worst first.
enum class Severity {
  critical,  // Lines are being lost, or are held until somebody acts.
  warning,
  notice,  // Nothing is going wrong now, but something has, or is left to do.
};

inline constexpr auto severity_names = std::to_array<Named<Severity>>({
    {"critical", Severity::critical},
    {"warning", Severity::warning},
    {"notice", Severity::notice},
});

// One kind of trouble, and how to speak of it. In `summary`, {subject} stands for who has it, {amount} for a
// number of `unit`, and {age} for a time. In `advice`, {database} stands for an argument of a command.
struct Symptom {
  std::string_view kind;
  Severity severity = Severity::warning;
  std::string_view summary;
  std::string_view advice;
  std::string_view unit = "line";
};

// A symptom with all who have it, in words.
struct Problem {
  Severity severity = Severity::warning;
  std::string_view kind;
  std::string subject;
  std::string summary;
  std::string advice;
  std::string detail;  // The only member that may hold the text of lines or of a server's message.
  std::vector<std::string> databases;  // The worst first, as with the listeners.
  std::vector<std::string> listeners;
};

}  // namespace spillway
