#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

// What the files of dead letters are called and what they hold. See docs/spool-format.md.
namespace spillway {

struct DeadLetter {
  enum class Kind {
    refused,  // The server does not have this line.
    unsure,   // The server refused some lines of a request, and this may be one of them.
    invalid,  // It is not line protocol, and was never sent.
  };

  std::string_view reason;
  std::string_view detail;
  std::string_view line;  // Without its newline.
  Kind kind = Kind::refused;
};

// A file holds letters of one kind. A compressed one has their number in its name, so that nobody has to
// inflate it to count them.
struct LetterFile {
  // Nothing if this is not the name of such a file.
  static std::optional<LetterFile> from_name(const std::string& name);
  static LetterFile plain(std::uint64_t number, DeadLetter::Kind kind);
  // The same letters under another name. The size is left for the caller to set.
  LetterFile as_compressed() const;

  std::string name;
  std::uint64_t number = 0;  // Later files have higher ones.
  DeadLetter::Kind kind = DeadLetter::Kind::refused;
  bool compressed = false;
  std::uint64_t letters = 0;
  std::uint64_t bytes = 0;
};

// Turns letters into rows of JSON.
class LetterEncoder {
 public:
  explicit LetterEncoder(WallTime now) : time_(iso8601(now)) {}

  // With its newline. Valid until the next call.
  std::string_view encode(const DeadLetter& letter);

 private:
  std::string time_;
  std::optional<DeadLetter> previous_;  // The next letter mostly differs only in its line.
  std::string row_;
  std::size_t line_offset_ = 0;
};

struct StoredLetter {
  std::string_view row;             // Without its newline.
  std::optional<std::string> line;  // Nothing if the row is not JSON with a "line".
  // Set if the line is as its sender sent it. It may then have no time, or one in another unit.
  std::optional<WallTime> arrival;
};
std::vector<StoredLetter> decode_letters(std::string_view text);

}  // namespace spillway
