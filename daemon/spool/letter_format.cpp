#include "spool/letter_format.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "ledger/reason.hpp"

namespace spillway {
namespace {

std::string stem(std::uint64_t number, DeadLetter::Kind kind) {
  std::string text = fmt::format("{:010}", number);
  if (kind == DeadLetter::Kind::unsure) text += ".unsure";
  if (kind == DeadLetter::Kind::invalid) text += ".invalid";
  return text;
}

std::optional<WallTime> arrival_of(simdjson::dom::element letter) {
  std::string_view reason;
  std::string_view time;
  if (letter["reason"].get(reason) != simdjson::SUCCESS || reason != reason_names[Reason::invalid] ||
      letter["time"].get(time) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  return from_iso8601(std::string(time));
}

}  // namespace

// It is lenient, because people unpack, edit and pack these files.
std::optional<LetterFile> LetterFile::from_name(const std::string& name) {
  std::string_view rest = name;
  const auto number = to_integer<std::uint64_t>(take_until(rest, '.'));
  const bool compressed = name.ends_with(".jsonl.gz");
  if (!number || !(compressed || name.ends_with(".jsonl"))) return std::nullopt;
  LetterFile file{.name = name, .number = *number, .compressed = compressed};
  if (skip_prefix(rest, "unsure.")) file.kind = DeadLetter::Kind::unsure;
  if (skip_prefix(rest, "invalid.")) file.kind = DeadLetter::Kind::invalid;
  if (compressed) file.letters = to_integer<std::uint64_t>(take_until(rest, '.')).value_or(0);
  return file;
}

LetterFile LetterFile::plain(std::uint64_t number, DeadLetter::Kind kind) {
  return {.name = stem(number, kind) + ".jsonl", .number = number, .kind = kind};
}

LetterFile LetterFile::as_compressed() const {
  return {fmt::format("{}.{}.jsonl.gz", stem(number, kind), letters), number, kind, true, letters};
}

std::string_view LetterEncoder::encode(const DeadLetter& letter) {
  if (!previous_ || previous_->kind != letter.kind || previous_->reason != letter.reason ||
      previous_->detail != letter.detail) {
    previous_ = letter;
    row_ = fmt::format(R"({{"time":"{}","reason":{},"detail":{},{}"line":)", time_, to_text(letter.reason),
                       to_text(letter.detail),
                       letter.kind == DeadLetter::Kind::unsure ? R"("unsure":true,)" : "");
    line_offset_ = row_.size();
  }
  row_.resize(line_offset_);
  return row_.append(to_text(letter.line)).append("}\n");
}

std::vector<StoredLetter> decode_letters(std::string_view text) {
  std::vector<StoredLetter> letters;
  simdjson::dom::parser parser;
  std::string padded;  // The parser would otherwise allocate such a copy for each row.
  while (!text.empty()) {
    const bool has_newline = text.contains('\n');
    const std::string_view row = without_margins(take_until(text, '\n'));
    simdjson::dom::element json;
    padded.assign(row).append(simdjson::SIMDJSON_PADDING, ' ');
    const bool is_json =
        parser.parse(padded.data(), row.size(), /*realloc_if_needed=*/false).get(json) == simdjson::SUCCESS;
    // A crash may tear the last letter, whose line was then never committed and is still in the spool.
    if (row.empty() || (!is_json && !has_newline)) continue;
    std::string_view line;
    const bool has_line = is_json && json["line"].get(line) == simdjson::SUCCESS && !line.empty();
    letters.push_back({row, has_line ? std::optional<std::string>(line) : std::nullopt,
                       has_line ? arrival_of(json) : std::nullopt});
  }
  return letters;
}

}  // namespace spillway
