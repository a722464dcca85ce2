#include "ingest/socket_sink.hpp"

namespace spillway {
namespace {

constexpr std::int64_t overshoot_bytes = 4_MiB;
constexpr std::int64_t typical_line_bytes = 64;

}  // namespace

SocketSink::SocketSink(Listener& listener, Input input)
    : RoutingSink(listener.context()),
      listener_(listener),
      appender_(listener.context().appender),
      input_(input) {}

void SocketSink::begin_block() {
  const Router& router = *listener_.router();
  aim(router, router.defaults());
  context().stamper.set_clock(unix_ns(WallClock::now()));
}

void SocketSink::note_repairs(const RepairedLine& line) {
  ++counts().repaired;
  listener_.counters()->report_repairs(line, sender());
}

void SocketSink::skip(const BadLine& line) {
  ++counts().skipped[reason_for(line.defect)];
  listener_.counters()->report_bad(line, sender());
  const Targets& databases = listener_.router()->defaults();
  if (line.defect == Defect::invalid && !databases.empty()) {
    context().letters.keep_invalid(databases.front(), line);
  }
}

void SocketSink::end_sender() {
  if (has_skips()) context().letters.keep(report_skips(*listener_.counters()));
}

void SocketSink::skip_unread(Skip skip) {
  skip.sender = sender().name().full;
  counts().skipped[skip.reason] += skip.lines;
  listener_.counters()->report(skip);
}

// Each database gets a write of its own, so that one whose disk refuses holds up no other.
void SocketSink::end_block(UsedDatabases& used) {
  const TimeScale::Suspects suspects = listener_.checker().take_suspects();
  counts().with_suspect_time += suspects.total();
  listener_.counters()->report_suspects(suspects);
  end_sender();

  SpoolWrite last;  // It carries the counts, so it goes to a disk if any does.
  for (SpoolWrite::Part& part : parts()) {
    if (!std::ranges::contains(used, part.database.get())) used.push_back(part.database.get());
    if (shed_if_full(part)) continue;
    SpoolWrite write;
    write.parts.push_back(std::move(part));
    if (last.parts.empty() || is_on_disk(*write.parts.front().database)) std::swap(write, last);
    if (!write.parts.empty()) appender_.submit(std::move(write));
  }
  parts().clear();
  last.counts.push_back({listener_.counters(), std::exchange(counts(), {})});
  appender_.submit(std::move(last));
}

bool SocketSink::shed_if_full(const SpoolWrite::Part& part) {
  if (input_ != Input::datagrams_to_shed) return false;
  const Destination& database = *part.database;
  if (!appender_.is_full(database) && !(appender_.is_overflowing() && is_on_disk(database))) return false;
  database.count_turned_away({.reason = Reason::buffer_full,
                              .lines = part.records->lines(),
                              .detail = "the queue is full, and the sender cannot be made to wait",
                              .sample = part.records->first_line(),
                              .sender = sender().name().full});
  return true;
}

bool SocketSink::must_wait(const UsedDatabases& used, bool may_overshoot) const {
  const Router& router = *listener_.router();
  if (!may_overshoot && appender_.streams_must_wait() && router.reaches_only_disks()) return true;
  return std::ranges::any_of(router.reachable(), [&](const DatabaseLease& database) {
    if (!may_overshoot && context().letters.is_backed_up(database)) return true;
    if (may_overshoot || (router.has_routes() && used.empty())) return is_overfull(*database);
    if (router.has_routes() && !std::ranges::contains(used, database.get())) return false;
    return appender_.is_full(*database) || (appender_.streams_must_wait() && is_on_disk(*database));
  });
}

bool SocketSink::everyone_must_wait() const {
  const Router& router = *listener_.router();
  return router.has_routes() ? appender_.streams_must_wait() && router.reaches_only_disks()
                             : must_wait({}, false);
}

// Full by so much that senders who have yet to show where their lines go must wait too.
bool SocketSink::is_overfull(const Destination& database) const {
  return appender_.room(database).bytes <= -overshoot_bytes ||
         (appender_.is_overflowing() && is_on_disk(database));
}

std::size_t SocketSink::room() const {
  std::int64_t least = INT64_MAX;
  for (const DatabaseLease& database : listener_.router()->reachable()) {
    const Queue::Room left = appender_.room(*database);
    const std::int64_t bytes =
        std::min(left.bytes, std::min<std::int64_t>(left.lines, INT32_MAX) * typical_line_bytes);
    if (bytes > 0) least = std::min(least, bytes);
  }
  return least;
}

}  // namespace spillway
