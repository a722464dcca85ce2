#include "ingest/inlet.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::int64_t deposit_bytes = 96_KiB;
constexpr std::int64_t overshoot_bytes = 4_MiB;
constexpr std::int64_t typical_line_bytes = 64;

}  // namespace

Inlet::Inlet(Loop& loop, Database& database, std::function<void()> room_was_made)
    : database_(database),
      room_was_made_(std::move(room_was_made)),
      retry_(loop,
             [this] {
               deposit();
               room_was_made_();
             }),
      shrink_(loop, [this] { staged_.shrink(); }) {
  staged_.set_record_bytes(database_.queue().record_bytes());
}

void Inlet::deposit() {
  if (staged_.empty() || retry_.is_set()) return;
  if (staged_.bytes() > 1_MiB && !shrink_.is_set()) shrink_.set(Clock::now() + 1s);
  // The first failure frees what it can.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (try_deposit()) return;
  }
  retry_.set(Clock::now() + 100ms);
}

bool Inlet::try_deposit() {
  try {
    Queue::Append append(database_.queue());
    append.write(staged_, WallClock::now());
    append.publish();
  } catch (const std::system_error&) {
    return false;  // The queue has reported it.
  }
  staged_.set_record_bytes(database_.queue().record_bytes());
  return true;
}

void Inlet::deposit_if_due() {
  const Queue::Room room = database_.queue().room();
  if (std::cmp_greater_equal(staged_.bytes(), std::min(room.bytes, deposit_bytes)) ||
      std::cmp_greater_equal(staged_.lines(), room.lines)) {
    deposit();
  }
}

bool Inlet::is_overfull() const {
  return database_.queue().room().bytes <= -overshoot_bytes ||
         std::cmp_greater(staged_.bytes(), overshoot_bytes);
}

std::size_t Inlet::room() const {
  const Queue::Room room = database_.queue().room();
  const std::int64_t lines = std::min<std::int64_t>(room.lines, INT32_MAX);
  return std::max<std::int64_t>(std::min(room.bytes, lines * typical_line_bytes), 0);
}

bool Inlet::close() {
  retry_.cancel();
  if (staged_.empty() || try_deposit()) return true;
  database_.queue().count_overflow(staged_.lines(), {});
  spdlog::error("{}: lost {}: the spool could not be written", database_.name(),
                counted(staged_.lines(), "line"));
  return false;
}

}  // namespace spillway
