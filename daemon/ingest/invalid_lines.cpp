#include "ingest/invalid_lines.hpp"

#include <map>

#include "ledger/column.hpp"

namespace spillway {
namespace {

constexpr std::size_t invalid_batch_bytes = 2_MiB;

// Without a spool on disk, the letters may be in memory too.
std::uint64_t room_for_invalid_lines(const DatabaseConfig& config) {
  return config.spool.on_disk ? config.dead_letter_bytes
                              : std::min(config.dead_letter_bytes, config.spool.max_bytes);
}

}  // namespace

InvalidLines::InvalidLines(Loop& loop, Executor& workers)
    : loop_(loop), workers_(workers), due_(loop, [this] { hand_over(); }) {}

void InvalidLines::keep(const DatabaseLease& database, const BadLine& line) {
  if (gathered_bytes_ >= invalid_batch_bytes) return;
  auto pile = std::ranges::find(gathering_, database, &Pile::database);
  if (pile == gathering_.end()) pile = gathering_.insert(pile, {.database = database});
  pile->entries.push_back({line.cause, line.column, line.text.size()});
  pile->text += line.text;
  gathered_bytes_ += line.text.size() + sizeof(Entry) + sizeof(DeadLetter);
  schedule();
}

void InvalidLines::hurry() {
  gathering_time_ = 0ms;
  due_.cancel();
  schedule();
}

void InvalidLines::schedule() {
  if (is_saving_ || gathering_.empty()) return;
  if (gathered_bytes_ >= invalid_batch_bytes / 2) return hand_over();
  if (!due_.is_set()) due_.set(Clock::now() + gathering_time_);
}

void InvalidLines::hand_over() {
  due_.cancel();
  is_saving_ = true;
  gathered_bytes_ = 0;
  workers_.post([this, piles = std::exchange(gathering_, {})] {
    std::ranges::for_each(piles, save);
    loop_.post([this] {
      is_saving_ = false;
      schedule();
    });
  });
}

void InvalidLines::save(const Pile& pile) {
  std::map<std::pair<std::string_view, std::size_t>, std::string> details;  // By cause and column.
  std::vector<DeadLetter> letters;
  letters.reserve(pile.entries.size());
  std::string_view text = pile.text;
  for (const auto& [cause, column, length] : pile.entries) {
    std::string& detail = details[{cause, column}];
    if (detail.empty()) detail = at_column(cause, column);
    letters.push_back(
        {reason_names[Reason::invalid], detail, text.substr(0, length), DeadLetter::Kind::invalid});
    text.remove_prefix(length);
  }
  // Each replica replays only its own.
  for (const auto& replica : pile.database->replicas()) {
    DeadLetters& dead_letters = replica->dead_letters();
    try {
      dead_letters.add(letters, WallClock::now(), room_for_invalid_lines(*replica->config()));
    } catch (const std::system_error& error) {
      dead_letters.count_evicted(letters.size(), error.what());
    }
  }
}

}  // namespace spillway
