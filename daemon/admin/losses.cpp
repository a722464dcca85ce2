#include "admin/losses.hpp"

namespace spillway {
namespace {

template <class Stats, Reason reason>
constexpr LossCounter<Stats> skips(Severity severity, std::string_view summary, std::string_view advice) {
  return {[](const Stats& stats) { return stats.lines_skipped[reason]; },
          {reason_names[reason], severity, summary, advice}};
}

template <RefusalCause... causes>
std::uint64_t refused_requests(const ListenerStats& listener) {
  return (listener.http_refusals.at(static_cast<std::size_t>(causes)) + ...);
}

template <class Stats, std::uint64_t Stats::* counter>
std::uint64_t value_of(const Stats& stats) {
  return stats.*counter;
}

constexpr auto listener_loss_table = std::to_array<LossCounter<ListenerStats>>({
    {value_of<ListenerStats, &ListenerStats::datagrams_dropped_by_kernel>,
     {"datagrams_dropped", Severity::critical, "The kernel dropped {amount} on the way to {subject}.",
      "Their lines are gone. Raise `net.core.rmem_max`, put more lines in each datagram, or send over TCP or "
      "a Unix socket.",
      "datagram"}},
    skips<ListenerStats, Reason::invalid>(
        Severity::warning, "{subject} skipped {amount} for invalid line protocol.",
        "The recent skips name the sender and the fault. Mend the sender, and check its output with "
        "`spillway lint`."),
    skips<ListenerStats, Reason::too_long>(
        Severity::warning, "{subject} skipped {amount} for being too long.",
        "Check that the sender ends each line with a newline, or raise `max_line_bytes` and run "
        "`spillway reload`."),
    skips<ListenerStats, Reason::truncated>(Severity::warning,
                                            "{subject} skipped {amount} that arrived cut short.",
                                            "A sender broke off in the middle of a line, or sent too large a "
                                            "datagram. The recent skips name it."),
    skips<ListenerStats, Reason::edit_failed>(
        Severity::warning, "{subject} skipped {amount} that an edit could not be applied to.",
        "Try such a line with `spillway lint --config FILE --dump`, mend `edits`, and run `spillway "
        "reload`."),
    {refused_requests<RefusalCause::unauthorized, RefusalCause::forbidden>,
     {"requests_unauthorized", Severity::warning, "{subject} refused {amount} for want of the right token.",
      "The log names the sender. Give it a token that reaches its database.", "request"}},
    {refused_requests<RefusalCause::not_found>,
     {"requests_not_found", Severity::warning, "{subject} refused {amount} for an unknown database or path.",
      "The log names the sender. Correct its address, or add the database and run `spillway reload`.",
      "request"}},
    {refused_requests<RefusalCause::bad_request, RefusalCause::bad_lines, RefusalCause::too_large>,
     {"requests_malformed", Severity::warning, "{subject} refused {amount} as malformed or too large.",
      "The sender was told why, and the log names both the sender and the cause.", "request"}},
    {refused_requests<RefusalCause::unavailable>,
     {"requests_deferred", Severity::warning, "{subject} had no room for {amount}.",
      "The senders were told to try again. Look for a full spool or a slow disk.", "request"}},
    {value_of<ListenerStats, &ListenerStats::connections_refused>,
     {"connections_refused", Severity::warning, "{subject} turned {amount} away.",
      "Raise `max_connections`, or the limit on open files.", "connection"}},
    {value_of<ListenerStats, &ListenerStats::tls_handshakes_failed>,
     {"handshakes_failed", Severity::warning, "{amount} failed on {subject}.",
      "The log names the sender and the cause.", "TLS handshake"}},
    {value_of<ListenerStats, &ListenerStats::lines_with_suspect_time>,
     {"suspect_time", Severity::warning, "{subject} passed on {amount} with a time that looks wrong.",
      "Set the `precision` that the log suggests, or set the system clock."}},
});

constexpr auto database_loss_table = std::to_array<LossCounter<DatabaseStats>>({
    skips<DatabaseStats, Reason::buffer_full>(
        Severity::critical, "{subject} lost {amount} for lack of room in the spool.",
        "UDP senders cannot be made to wait. Restore delivery, or raise `spool.max_bytes` and run "
        "`spillway reload`."),
    skips<DatabaseStats, Reason::expired>(
        Severity::critical, "{subject} dropped {amount} to make room, or for their age.",
        "Restore delivery, or raise `spool.max_bytes` or `spool.max_age_ms` and run `spillway reload`."),
    skips<DatabaseStats, Reason::corrupt>(Severity::critical,
                                          "{subject} lost {amount} to damage in the spool.",
                                          "The rest is delivered. Unless the power was cut, check the disk."),
    {value_of<DatabaseStats, &DatabaseStats::dead_letters_evicted>,
     {"dead_letters_evicted", Severity::critical, "{subject} lost {amount} for lack of room.",
      "Stop what makes them and run `spillway replay {database}`, or raise `dead_letter_bytes` and run "
      "`spillway reload`.",
      "dead letter"}},
    skips<DatabaseStats, Reason::rejected>(
        Severity::warning, "The server refused {amount} for {subject}.",
        "They are kept as dead letters. Find the sender with `spillway top`. Mend it, or add an edit and run "
        "`spillway reload`. Then run `spillway replay {database}`."),
    skips<DatabaseStats, Reason::series_limit>(
        Severity::warning, "{subject} held back {amount} at the limit on series.",
        "They are kept as dead letters. Find the tag with `spillway top`. Drop it with an edit, and raise "
        "`max_series` too, since a flood keeps its places for a day. Then run `spillway reload` and "
        "`spillway replay {database}`."),
    skips<DatabaseStats, Reason::retries_exhausted>(
        Severity::warning, "{subject} gave up on {amount} after the last retry.",
        "They are kept as dead letters. Once the server works, run `spillway replay {database}`."),
});

}  // namespace

std::span<const LossCounter<ListenerStats>> listener_losses() {
  return listener_loss_table;
}

std::span<const LossCounter<DatabaseStats>> database_losses() {
  return database_loss_table;
}

}  // namespace spillway
