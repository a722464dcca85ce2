#include "ingest/http/request_sink.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_examples = 100;
constexpr std::size_t example_bytes = 1_KiB;

Stamper stamp_for_request(Stamper& shared, Precision precision) {
  shared.set_clock(unix_ns(WallClock::now()));
  shared.next();
  return {shared.last(), precision};
}

}  // namespace

RequestSink::RequestSink(Listener& listener, const WriteRequest& request, Targets targets, Peer client)
    : RoutingSink(listener.context()),
      listener_(listener),
      counters_(listener.counters()),
      router_(listener.router()),
      targets_(std::move(targets)),
      client_(std::move(client)),
      rules_{request.precision, listener.config().rules.max_line_bytes},
      accepts_partial_(request.accept_partial),
      awaits_delivery_(request.sync),
      is_from_file_(request.is_from_file),
      one_stamp_(stamp_for_request(listener.context().stamper, request.precision)),
      reader_(listener.checker(), *this) {
  aim(*router_, targets_);
  set_sender(client_);
  begin_message();
}

// All the requests of a listener share its checker.
template <class Step>
void RequestSink::read_with(Step step) {
  listener_.checker().use(rules_, is_from_file_ ? context().stamper : one_stamp_);
  step();
  suspects_ += listener_.checker().take_suspects();
}

std::optional<Reply> RequestSink::feed(std::string_view piece) {
  read_with([&] { reader_.feed(piece); });
  return lack_of_room();
}

void RequestSink::end_input() {
  read_with([&] { reader_.finish(); });
}

void RequestSink::note_repairs(const RepairedLine& line) {
  ++counts().repaired;
  counters_->report_repairs(line, client_);
}

void RequestSink::skip(const BadLine& line) {
  ++counts().skipped[reason_for(line.defect)];
  if (examples_.size() == max_examples) {
    ++unlisted_[reason_for(line.defect)];
    return;
  }
  examples_.push_back(line);
  examples_.back().text = example_texts_.emplace_back(shorten(line.text, example_bytes));
}

std::optional<Reply> RequestSink::lack_of_room() const {
  const std::size_t max_bytes = listener_.config().max_request_bytes();
  bool is_too_large =
      std::ranges::any_of(letters(), [&](const auto& pile) { return pile.memory() > max_bytes; });
  for (const SpoolWrite::Part& part : parts()) {
    if (context().appender.is_full(*part.database)) {
      return Reply::error(503, fmt::format("the queue of \"{}\" is full", part.database->name()));
    }
    is_too_large = is_too_large || part.records->bytes() > max_bytes;
  }
  if (!is_too_large) return std::nullopt;
  return Reply::error(413, "with timestamps and tags, the lines are over twice max_body_bytes; send fewer");
}

bool RequestSink::must_wait() const {
  if (!letters().empty() && context().letters.is_backed_up()) return true;
  return context().appender.requests_must_wait() &&
         std::ranges::any_of(parts(), [](const auto& part) { return is_on_disk(*part.database); });
}

std::size_t RequestSink::memory() const {
  std::size_t bytes = reader_.memory() + examples_.size() * example_bytes;
  for (const SpoolWrite::Part& part : parts()) {
    // A buffer that has been used before may hold many more pages than its lines fill.
    bytes += std::max(part.records->bytes(), part.records->capacity() / 2) / part.records.use_count();
  }
  for (const LetterPile& pile : letters()) bytes += pile.memory();
  return bytes;
}

void RequestSink::finish(const std::shared_ptr<Receipt>& receipt) {
  end_input();
  const bool has_good_lines = counts().routed > 0 || has_skips();
  std::optional<Reply> refusal = lack_of_room();
  const bool skips_bad_lines = is_from_file_ || (accepts_partial_ && has_good_lines);
  if (!refusal && !examples_.empty() && !skips_bad_lines) refusal = complaint(false);
  if (refusal) return receipt->refused(std::move(*refusal));

  SpoolWrite write{.parts = std::exchange(parts(), {})};
  for (SpoolWrite::Part& part : write.parts) {
    if (awaits_delivery_ && !part.database->config()->no_sync) part.on_fate = receipt->expect_fate();
  }
  counts().with_suspect_time = suspects_.total();
  write.counts.push_back({counters_, counts()});
  write.callers.emplace_back([self = shared_from_this(), receipt](const SpoolWrite::Outcome& outcome) {
    self->conclude(outcome, receipt);
  });
  context().appender.submit(std::move(write));
}

void RequestSink::conclude(const SpoolWrite::Outcome& outcome, const std::shared_ptr<Receipt>& receipt) {
  if (outcome.refusal) {
    return receipt->refused(Reply::error(503, "the spool cannot be written: " + outcome.refusal.message()));
  }
  counters_->report_suspects(suspects_);
  for (const BadLine& line : examples_) counters_->report_bad(line, client_);
  for (const Reason reason : listener_reasons) {
    if (unlisted_[reason] == 0) continue;
    counters_->report({.reason = reason,
                       .lines = unlisted_[reason],
                       .detail = "more bad lines in the request that held this one",
                       .sample = examples_.back().text,
                       .discriminator = 1,
                       .sender = client_.name().full});
  }
  Reply reply = examples_.empty() ? Reply{} : complaint(true);
  // Other callers do not hear of what a server refuses either.
  if (awaits_delivery_ && examples_.empty() && !letters().empty()) {
    reply = Reply::error(400, fmt::format("partial write: {}", letters().front().skips().front().detail));
  }
  if (!outcome.sync_error.empty()) {
    reply = Reply::error(500, "the lines are queued, but not safe on disk: " + outcome.sync_error);
  }
  if (!has_skips()) return receipt->spooled(std::move(reply));
  context().letters.keep(report_skips(*counters_), [receipt, reply] { receipt->spooled(reply); });
}

Reply RequestSink::complaint(bool rest_was_kept) const {
  return Reply::bad_lines(examples_, examples_.size() + total(unlisted_), rest_was_kept);
}

}  // namespace spillway
