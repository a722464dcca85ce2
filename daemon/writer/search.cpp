#include "writer/search.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <map>

namespace spillway {
namespace {

// Even without a budget a part is halved down to this share of the batch, so that a run of bad lines does not
// take all the good ones after it along.
constexpr std::uint64_t coarsest_share = 16;

Refusal rejection(const Answer& answer, LineSet lines) {
  return {Reason::rejected, answer.status, answer.message, std::move(lines)};
}

}  // namespace

Search::Search(LineSet lines) : unsettled_(lines) {
  if (!lines.empty()) parts_.push_back({std::move(lines)});
}

LineSet Search::unsent() const {
  LineSet lines;
  for (const Part& left : parts_) lines.add(left.lines);
  return lines;
}

LineSet Search::stored() const {
  LineSet lines = is_over() || is_repeating() ? unsettled_ : unsettled_.without(unsent());
  if (suspects_) lines = lines.without(suspects_->refusal.lines);
  for (const Refusal& refusal : refusals_) lines = lines.without(refusal.lines);
  return lines;
}

void Search::written() {
  note_stored();
  earn(part().size());
  if (suspects_ && suspects_->refusal.lines.size() <= suspects_->proven) {
    refusals_.push_back(std::exchange(suspects_, std::nullopt)->refusal);
  }
  finish_part();
}

void Search::refused(const Answer& answer, BatchLines& text, Matcher& matcher) {
  if (is_repeating()) return finish_part();
  const Complaint& complaint = answer.complaint;
  const std::uint64_t size = part().size();
  if (complaint.count >= size) return reject_part(answer);
  if (complaint.rest_was_stored) note_stored();

  const bool had_budget = budget_ > 0;
  const bool narrows = may_narrow();
  budget_ -= had_budget ? request_cost : 0;
  const Match match = matcher.find(answer, text.split(part()));
  const bool is_some = !match.positions.empty() && match.positions.size() < size;
  const bool is_second_guess = match.confidence == Match::Confidence::guess && parts_.back().rounds > 0;

  if (match.confidence == Match::Confidence::certain && !match.positions.empty() && had_budget) {
    reject_matches(answer, match);
  } else if (is_some && !is_second_guess && had_budget) {
    set_aside(answer, match);
  } else if (complaint.rest_was_stored) {
    go_by_number(answer, text);
  } else if (narrows) {
    narrow_to(size / 2);
  } else {
    reject_part(answer);
  }
}

bool Search::may_narrow() const {
  return part().size() > 1 && (budget_ > 0 || part().size() > unsettled_.size() / coarsest_share);
}

void Search::narrow_to(std::uint64_t lines) {
  if (lines == 0 || lines >= part().size()) return;
  queue_suspects();
  Part& rest = parts_.back();
  Part front{rest.lines.take_front(lines), rest.origin, rest.rounds};
  parts_.push_back(std::move(front));
}

void Search::reject_matches(const Answer& answer, const Match& match) {
  queue_suspects();
  const std::vector<NamedLine>& named = answer.complaint.named;
  const std::string& general_detail = named.empty() ? answer.message : named.front().detail;
  std::map<std::string_view, LineSet> by_detail;
  const std::vector<LineNumber> lines = part().numbers();
  for (const std::size_t position : match.positions) {
    const auto own = std::ranges::lower_bound(named, position, {}, &NamedLine::index);
    const bool has_own = own != named.end() && own->index == position;
    by_detail[has_own ? own->detail : general_detail].add(lines[position]);
  }
  for (auto& [detail, refused] : by_detail) {
    refusals_.push_back({Reason::rejected, answer.status, std::string(detail), std::move(refused)});
  }
  earn(parts_.back().lines.take_at(match.positions).size());

  if (part().empty()) return finish_part();
  // If the server names only one line in each answer, halving saves sending the whole rest for every line.
  if (++parts_.back().rounds > 2 && match.positions.size() == 1) narrow_to(part().size() / 2);
}

void Search::set_aside(const Answer& answer, const Match& match) {
  // Suspects that are rejected together get the same words, so those of another cause are kept apart.
  if (suspects_ && suspects_->cause != answer.complaint.cause.index()) queue_suspects();
  if (!suspects_) suspects_ = {rejection(answer, {}), answer.complaint.cause.index()};
  suspects_->refusal.lines.add(parts_.back().lines.take_at(match.positions));
  suspects_->proven = std::max(suspects_->proven, answer.complaint.count.value_or(0));
  ++parts_.back().rounds;
}

// The suspects could not be proven bad, so they are sent by themselves, right after the present part.
void Search::queue_suspects() {
  if (!suspects_) return;
  Part part{std::move(suspects_->refusal.lines), Part::Origin::suspects, parts_.back().rounds};
  parts_.insert(std::prev(parts_.end()), std::move(part));
  suspects_.reset();
}

// The good lines are stored already, so further requests serve only to tell them from the bad ones.
void Search::go_by_number(const Answer& answer, BatchLines& text) {
  const std::optional<std::uint64_t> count = answer.complaint.count;
  const std::uint64_t size = part().size();
  const std::uint64_t requests_left = std::max<std::int64_t>(budget_, 0) / request_cost;
  const std::uint64_t requests_needed = count.value_or(1) * 2 * std::bit_width(size);
  if (count != 0U && size > 1 && requests_needed <= requests_left) return narrow_to(size / 2);
  if (!count) return reject_part(answer, size > 1 ? std::optional(size) : std::nullopt);

  queue_suspects();
  const bool is_shard = parts_.back().origin == Part::Origin::shard;
  const auto groups = group_by_shard(text.split(part()), is_shard ? 0 : requests_left);
  if (groups.size() > 1) {
    const Part whole = std::move(parts_.back());
    const std::vector<LineNumber> lines = whole.lines.numbers();
    parts_.pop_back();
    for (const auto& positions : groups) {
      parts_.push_back({{}, Part::Origin::shard, whole.rounds});
      for (const std::size_t position : positions) parts_.back().lines.add(lines[position]);
    }
    return;
  }
  // At a series limit, InfluxDB 1.6 also drops as many lines from the start of the request as it refuses,
  // without counting them. A second copy is clear of that.
  if (std::holds_alternative<TooManySeries>(answer.complaint.cause)) copies_ = 2;
  if (count == 0U) return finish_part();
  reject_part(answer, count);
}

void Search::reject_part(const Answer& answer, std::optional<std::uint64_t> unsure_count) {
  refusals_.push_back(rejection(answer, part()));
  refusals_.back().unsure_count = unsure_count;
  finish_part();
}

void Search::note_stored() {
  const Part::Origin origin = parts_.back().origin;
  if (origin == Part::Origin::suspects || origin == Part::Origin::shard) copies_ = std::max(copies_, 1);
}

void Search::finish_part() {
  queue_suspects();
  const bool was_repeating = is_repeating();
  parts_.pop_back();
  if (!parts_.empty()) return;
  LineSet kept = was_repeating || copies_ == 0 ? LineSet() : unsettled_;
  for (auto refusal = refusals_.begin(); refusal != refusals_.end() && !kept.empty(); ++refusal) {
    if (!refusal->unsure_count) kept = kept.without(refusal->lines);
  }
  if (!kept.empty()) parts_.push_back({std::move(kept), Part::Origin::repeat});
}

void Search::earn(std::uint64_t lines) {
  budget_ = std::min(budget_ + static_cast<std::int64_t>(lines), full_budget);
}

void Search::give_up(Reason reason, const Answer& answer) {
  if (is_over()) return;
  queue_suspects();
  if (!is_repeating()) refusals_.push_back({reason, answer.status, answer.message, unsent()});
  parts_.clear();
}

Settlement Search::take_settlement(LineNumber end) {
  if (!is_over()) {
    for (const Part& left : parts_) end = std::min(end, left.lines.front());
    if (suspects_) end = std::min(end, suspects_->refusal.lines.front());
    if (copies_ > 0) end = unsettled_.front();
  }
  // A refusal is settled whole or not at all.
  std::ranges::sort(refusals_, std::greater(), [](const Refusal& refusal) { return refusal.lines.back(); });
  Settlement settlement;
  std::vector<Refusal> later;
  for (Refusal& refusal : refusals_) {
    const bool must_wait = refusal.lines.back() >= end;
    if (must_wait) end = std::min(end, refusal.lines.front());
    (must_wait ? later : settlement.refusals).push_back(std::move(refusal));
  }
  refusals_ = std::move(later);
  settlement.end = end;
  unsettled_ = unsettled_.without(LineSet({0, end}));
  assert(!is_over() || (refusals_.empty() && unsettled_.empty()));
  return settlement;
}

}  // namespace spillway
