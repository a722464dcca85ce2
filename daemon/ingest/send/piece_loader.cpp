#include "ingest/send/piece_loader.hpp"

#include <fmt/core.h>

#include "ingest/send/share.hpp"
#include "ingest/time_slice.hpp"

namespace spillway {
namespace {

// A queue signals only when it stops being full, and not when it is half empty.
constexpr Millis room_poll_interval = 2ms;

std::uint64_t lines_over_series_limit(const std::vector<LetterPile>& piles) {
  std::uint64_t lines = 0;
  for (const LetterPile& pile : piles) {
    for (const Skip& skip : pile.skips()) {
      if (skip.reason == Reason::series_limit) lines += skip.lines;
    }
  }
  return lines;
}

}  // namespace

PieceLoader::PieceLoader(Listener& listener, const Piece& piece, PieceOutcome::Caller caller)
    : listener_(listener),
      caller_(std::move(caller)),
      text_(piece.text),
      sender_(piece.sender),
      request_{.grant = Grant::unlimited(),
               .database = piece.database,
               .retention_policy = piece.retention_policy,
               .precision = piece.precision,
               .is_from_file = true},
      outcome_{.max_line_bytes = listener.config().rules.max_line_bytes},
      timer_(listener.context().loop,
             [this] { return is_stopping_ ? end(503, "spillway is stopping") : (this->*next_step_)(); }) {
  go_on(&PieceLoader::find_targets);
}

void PieceLoader::find_targets() {
  if (text_.empty()) return end();
  DatabaseRegistry& registry = listener_.context().registry;
  if (auto found = TargetFinder(request_.grant, *listener_.router(), registry).find(request_)) {
    return use_targets(std::move(*found));
  }
  open_targets(request_, listener_.router(), registry, std::bind_front(&PieceLoader::use_targets, this));
}

void PieceLoader::use_targets(FoundTargets found) {
  if (!found) {
    const Reply& refusal = found.error();
    // The template has no place for another database until one of them has delivered its lines.
    return end(refusal.status == 503 ? 200 : refusal.status, refusal.message);
  }
  targets_ = std::move(*found);
  go_on(&PieceLoader::begin_slice);
}

// Watchers would see lines twice if they were read for nothing, so it asks for room before it reads too.
void PieceLoader::begin_slice() {
  if (std::string lack = lack_of_room(); !lack.empty()) {
    return wait_for_room(&PieceLoader::begin_slice, std::move(lack));
  }
  slice_ = {.sink = std::make_shared<RequestSink>(listener_, request_, targets_, sender_),
            .end = outcome_.bytes,
            .step_bytes = TimeSlice::piece_bytes};
  for (const Targets& databases : {targets_, listener_.router()->reachable()}) {
    for (const DatabaseLease& database : databases) {
      slice_.step_bytes = std::min(slice_.step_bytes, step_bytes(*database));
    }
  }
  read_slice();
}

void PieceLoader::read_slice() {
  RequestSink& sink = *slice_.sink;
  const TimeSlice turn;
  do {
    if (turn.is_over()) return go_on(&PieceLoader::read_slice);
    const std::size_t newline = text_.find('\n', slice_.end + slice_.step_bytes);
    const std::size_t start = std::exchange(slice_.end, std::min(newline, text_.size() - 1) + 1);
    std::ignore = sink.feed(text_.substr(start, slice_.end - start));  // Room is waited for later.
  } while (slice_.end < text_.size() &&
           (sink.reader().open_string_line() > 0 || std::ranges::none_of(sink.parts(), fills_slice)));
  sink.end_input();
  slice_.over_series_limit = lines_over_series_limit(sink.letters());
  store_slice();
}

void PieceLoader::store_slice() {
  if (std::string lack = lack_of_room(); !lack.empty()) {
    return wait_for_room(&PieceLoader::store_slice, std::move(lack));
  }
  slice_.receipt =
      std::make_shared<Receipt>(listener_.context().loop, [this](const Reply& reply) { count_slice(reply); });
  slice_.sink->finish(slice_.receipt);
}

void PieceLoader::count_slice(const Reply& reply) {
  if (slice_.receipt->is_refusal()) return end(reply.status == 503 ? 200 : reply.status, reply.message);
  if (reply.status >= 500) return end(reply.status, reply.message);

  listener_.counters()->add(&ListenerStats::bytes_received, slice_.end - outcome_.bytes);
  const LineCounts& counts = slice_.sink->counts();
  outcome_.bytes = slice_.end;
  outcome_.lines += slice_.sink->reader().lines_read();
  outcome_.routed += counts.routed;
  outcome_.repaired += counts.repaired;
  for (const Reason reason : listener_reasons) outcome_.skipped[reason] += counts.skipped[reason];
  outcome_.skipped[Reason::series_limit] += slice_.over_series_limit;
  if (outcome_.bytes == text_.size() || Clock::now() >= deadline_) return end();
  slice_.sink.reset();
  go_on(&PieceLoader::begin_slice);
}

// Until a slice has been read, it is not known where routes will take its lines.
std::string PieceLoader::lack_of_room() const {
  Targets databases = slice_.sink ? Targets() : targets_;
  if (slice_.sink) {
    for (const SpoolWrite::Part& part : slice_.sink->parts()) databases.push_back(part.database);
  }
  for (const DatabaseLease& database : databases) {
    if (const Database* replica = crowded_replica(*database)) {
      return fmt::format("the queue of \"{}\" has no room to spare", replica->name());
    }
  }
  return {};
}

void PieceLoader::wait_for_room(Step step, std::string obstacle) {
  if (Clock::now() >= deadline_) return end(200, std::move(obstacle));
  go_on(step, room_poll_interval);
}

void PieceLoader::go_on(Step step, Millis delay) {
  next_step_ = step;
  if (delay == 0ms) return timer_.set_soon();
  timer_.set(Clock::now() + delay);
}

void PieceLoader::end(int status, std::string obstacle) {
  outcome_.status = status;
  outcome_.obstacle = std::move(obstacle);
  caller_(outcome_);
}

}  // namespace spillway
