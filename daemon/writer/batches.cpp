#include "writer/batches.hpp"

#include <algorithm>
#include <cassert>

namespace spillway {
namespace {

// Beyond this many hashes, a batch is rather sent again whole.
constexpr std::size_t max_known_points = 1'000'000;

}  // namespace

LineSet Batch::stored_lines() const {
  if (state == State::stored) return LineSet(lines);
  LineSet stored = stored_earlier;
  if (delivery) stored.merge(delivery->stored_lines());
  return stored.common_with(LineSet(lines));
}

void Batch::start_afresh() {
  stored_earlier = stored_lines();
  delivery.reset();
}

Batch& Batches::add(Batch batch) {
  assert(!batch.lines.empty() && first_gap(batch.lines.first, batch.lines.end).first == batch.lines);
  if (batch.footprint && !has_room_for_points()) batch.footprint = Footprint::of_span(batch.footprint->span);
  count_in(batch);
  return batches_.emplace(batch.lines.end, std::move(batch)).first->second;
}

Batch Batches::remove(LineNumber end) {
  Batch batch = std::move(batches_.extract(end).mapped());
  count_out(batch);
  assert(!empty() || (sums_ == Sums() && ready_.empty()));
  return batch;
}

void Batches::set_state(Batch& batch, Batch::State state) {
  count_out(batch);
  batch.state = state;
  count_in(batch);
}

void Batches::settle_before(Batch& batch, LineNumber end) {
  count_out(batch);
  batch.lines.first = end;
  count_in(batch);
}

void Batches::set_footprint(Batch& batch, Footprint footprint) {
  count_out(batch);
  batch.footprint = std::move(footprint);
  count_in(batch);
}

void Batches::count_in(const Batch& batch) {
  sums_.lines += batch.lines.size();
  if (batch.state == Batch::State::stored) sums_.stored_line_count += batch.lines.size();
  if (batch.state == Batch::State::ready) ready_.insert(batch.lines.end);
  if (batch.footprint) sums_.points += batch.footprint->points.size();
}

void Batches::count_out(const Batch& batch) {
  sums_.lines -= batch.lines.size();
  if (batch.state == Batch::State::stored) sums_.stored_line_count -= batch.lines.size();
  if (batch.state == Batch::State::ready) ready_.erase(batch.lines.end);
  if (batch.footprint) sums_.points -= batch.footprint->points.size();
}

std::pair<LineRange, std::size_t> Batches::first_gap(LineNumber from, LineNumber tail) const {
  std::size_t before = 0;
  for (const auto& [end, batch] : batches_) {
    if (batch.lines.first > from) return {{from, std::min(batch.lines.first, tail)}, before};
    from = std::max(from, end);
    ++before;
  }
  return {{std::min(from, tail), tail}, before};
}

LineSet Batches::stored_lines() const {
  LineSet stored;
  for (const auto& [end, batch] : batches_) {
    const LineSet lines = batch.stored_lines();
    for (const LineRange run : lines.runs()) stored.add(run);
  }
  return stored;
}

void Batches::merge_with_previous(LineNumber end, const BatchLimits& limits) {
  Batch& later = at(end);
  const auto found = batches_.find(later.lines.first);
  if (found == batches_.end() || found == batches_.begin()) return;
  const Batch& earlier = found->second;
  const bool are_alike =
      earlier.is_delivered() && later.is_delivered() && earlier.footprint && later.footprint;
  const bool fit = earlier.total_lines + later.total_lines <= limits.max_lines &&
                   earlier.total_bytes + later.total_bytes <= limits.max_bytes;
  if (!are_alike || !fit || later.sent_at <= earlier.answered_at) return;
  count_out(earlier);
  count_out(later);
  later.lines.first = earlier.lines.first;
  later.total_lines += earlier.total_lines;
  later.total_bytes += earlier.total_bytes;
  later.sent_at = earlier.sent_at;
  later.footprint->span.add(earlier.footprint->span);
  later.footprint = Footprint::of_span(later.footprint->span);
  count_in(later);
  batches_.erase(found);
}

std::vector<Batch*> Batches::maybe_overwritten() {
  const Batch& first = oldest();
  std::vector<Batch*> found;
  for (auto& [end, later] : batches_) {
    const bool is_apart =
        first.footprint && later.footprint && !first.footprint->span.overlaps(later.footprint->span);
    if (&later != &first && !later.to_send.is_all() && later.sent_at <= first.answered_at && !is_apart) {
      found.push_back(&later);
    }
  }
  return found;
}

std::optional<LineRange> Batches::compare_with_oldest() {
  const std::optional<Footprint>& first = oldest().footprint;
  std::vector<Batch*> comparable;
  for (Batch* later : maybe_overwritten()) {
    const std::optional<Footprint>& other = later->footprint;
    if (!first || (other && !first->is_enough_for(*other))) return oldest().lines;
    if (other && other->is_enough_for(*first)) {
      comparable.push_back(later);
    } else if (has_room_for_points()) {
      return later->lines;
    } else {
      later->to_send = LinesToSend::all();
    }
  }
  for (Batch* later : comparable) later->to_send.add_common_points(first.value(), later->footprint.value());
  return std::nullopt;
}

bool Batches::has_room_for_points() const {
  return sums_.points < max_known_points;
}

void Batches::footprint_read(LineNumber end, std::optional<Footprint> footprint) {
  const auto found = batches_.find(end);
  if (found == batches_.end()) return;  // Its request has failed meanwhile.
  Batch& batch = found->second;
  if (!footprint) {
    for (Batch* later : &batch == &oldest() ? maybe_overwritten() : std::vector{&batch}) {
      later->to_send = LinesToSend::all();
    }
  } else if (footprint->points.size() >= batch.lines.size()) {  // Else it has been merged meanwhile.
    set_footprint(batch, *std::move(footprint));
  }
}

void Batches::send_all_again() {
  for (auto& [end, batch] : batches_) {
    if (batch.is_best_effort()) batch.to_send = LinesToSend::all();
  }
}

std::vector<SentAhead> Batches::sent_ahead() const {
  std::vector<SentAhead> sent;
  for (const auto& [end, batch] : batches_) {
    if (batch.is_delivered() && batch.footprint) {
      sent.push_back({batch.lines, batch.total_bytes, batch.footprint->span});
    }
  }
  return sent;
}

// It counts as sent before everything else, so every older line is compared with it.
void Batches::restore(const SentAhead& sent) {
  add({.lines = sent.lines,
       .lane = Batch::Lane::fresh,
       .state = Batch::State::stored,
       .total_lines = sent.lines.size(),
       .total_bytes = sent.bytes,
       .footprint = Footprint::of_span(sent.span),
       .to_send = LinesToSend::none()});
}

}  // namespace spillway
