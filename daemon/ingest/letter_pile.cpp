#include "ingest/letter_pile.hpp"

#include <deque>

#include "ledger/column.hpp"

namespace spillway {
namespace {

// Without a spool on disk, the letters may be in memory too.
std::uint64_t room_for_letters(const DatabaseConfig& config) {
  return config.spool.on_disk ? config.dead_letter_bytes
                              : std::min(config.dead_letter_bytes, config.spool.max_bytes);
}

// What a listener has skipped needs mending before it can be sent, and must not push out other letters.
DeadLetter::Kind kind_of_letter(Reason reason) {
  return reason == Reason::series_limit ? DeadLetter::Kind::refused : DeadLetter::Kind::invalid;
}

}  // namespace

void LetterPile::add(const BadLine& line) {
  text_ += line.text;
  end_letter(Reason::invalid, line.cause, line.column, line.text.size());
}

void LetterPile::add(Reason reason, std::string_view cause, const Line& line) {
  text_.append(line.body).append(1, ' ').append(line.time);
  end_letter(reason, cause, 0, line.bytes() - 1);
}

void LetterPile::end_letter(Reason reason, std::string_view cause, std::size_t column, std::size_t length) {
  if (runs_.empty() || runs_.back().column != column || runs_.back().cause != cause) {
    runs_.push_back({reason, std::string(cause), column});
  }
  ++runs_.back().lines;
  runs_.back().bytes += length;
  lengths_.push_back(static_cast<std::uint32_t>(length));
}

void LetterPile::append(const LetterPile& other) {
  text_ += other.text_;
  lengths_.append_range(other.lengths_);
  runs_.append_range(other.runs_);
}

std::vector<Skip> LetterPile::skips() const {
  std::vector<Skip> skips;
  std::string_view text = text_;
  for (std::size_t first = 0; const Run& run : runs_) {
    skips.push_back({.reason = run.reason,
                     .lines = run.lines,
                     .detail = run.cause,
                     .column = run.column,
                     .sample = text.substr(0, lengths_[first])});
    text.remove_prefix(run.bytes);
    first += run.lines;
  }
  return skips;
}

void LetterPile::save() const {
  count_overflow(unkept_);
  if (lengths_.empty()) return;
  std::deque<std::string> details;  // The letters point into it.
  std::vector<DeadLetter> letters;
  letters.reserve(lengths_.size());
  std::string_view text = text_;
  for (const Run& run : runs_) {
    const std::string& detail = details.emplace_back(at_column(run.cause, run.column));
    for (const std::size_t length : std::span(lengths_).subspan(letters.size(), run.lines)) {
      letters.push_back(
          {reason_names[run.reason], detail, text.substr(0, length), kind_of_letter(run.reason)});
      text.remove_prefix(length);
    }
  }
  // Each replica replays only its own.
  for (const auto& replica : database_->replicas()) {
    DeadLetters& dead_letters = replica->dead_letters();
    try {
      dead_letters.add(letters, WallClock::now(), room_for_letters(*replica->config()));
    } catch (const std::system_error& error) {
      dead_letters.count_evicted(letters.size(), error.what());
    }
  }
}

void LetterPile::count_overflow(std::size_t lines) const {
  for (const auto& replica : database_->replicas()) {
    replica->dead_letters().count_evicted(lines, "they came faster than the disk took them");
  }
}

LetterPile& pile_for(const DatabaseLease& database, std::vector<LetterPile>& piles) {
  const auto pile = std::ranges::find(piles.rbegin(), piles.rend(), database, &LetterPile::database);
  return pile == piles.rend() ? piles.emplace_back(database) : *pile;
}

}  // namespace spillway
