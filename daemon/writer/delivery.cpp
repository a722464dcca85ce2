#include "writer/delivery.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace spillway {
namespace {

// More than it takes to halve the largest batch down to one line.
constexpr unsigned full_credit = 40;
// A server that hangs up on less than this is not objecting to the size.
constexpr std::size_t large_body_bytes = 16_KiB;

}  // namespace

std::string_view Delivery::request() {
  if (!witness_.empty()) return witness_;
  if (probe_) return parts_.rest()[(parts_.left() - 1) * *probe_ / (tries - 1)].text;
  parts_.narrow_to_bytes(history_.max_request_bytes);
  const std::string_view body = parts_.body();
  request_bytes_ = body.size();
  return body;
}

Delivery::Step Delivery::answered(const Answer& answer) {
  wants_more_lines_ = false;
  if (!witness_.empty()) return witness_answered(answer);
  const Step step = probe_ ? probe_answered(answer) : part_answered(answer);
  return parts_.left() == 0 ? Step::done : step;
}

Delivery::Step Delivery::part_answered(const Answer& answer) {
  if (answer.clue != Clue::cut_off) history_.cut_offs = 0;
  switch (answer.outcome) {
    case Outcome::written:
      written();
      return Step::send;
    case Outcome::permanent:
      return refused(answer);
    case Outcome::too_large:
      return too_large(answer);
    case Outcome::misconfigured:
      return Step::misconfigured;
    case Outcome::retryable:
      break;
  }
  if (answer.clue == Clue::crash) return crashed(answer);
  return answer.clue == Clue::cut_off ? cut_off() : Step::retry_later;
}

void Delivery::written() {
  parts_.advance();
  credit_ = full_credit;
  strikes_ = history_.unexplained_lines = 0;
  witnessed_ = true;
  if (budget_ < narrowing_budget && budget_ > 0) --budget_;
  if (std::size_t& limit = history_.max_request_bytes; limit < 1_GiB) limit += limit / 8 + 1;
}

// A refusal that does not blame the data may be the set-up's fault, which must cost no line.
Delivery::Step Delivery::refused(const Answer& answer) {
  if (answer.clue == Clue::bad_data) {
    history_.unexplained_lines = 0;
  } else if (credit_ > 0) {
    --credit_;
  } else if (parts_.left() >= tries) {
    probe_ = 0;
    return Step::send;
  } else if (answer.clue == Clue::web_page || history_.unexplained_lines + 1 >= tries) {
    wants_more_lines_ = true;
    return Step::misconfigured;
  } else if (parts_.size() == 1) {
    ++history_.unexplained_lines;
  }
  close_in_on_refused_lines(answer);
  return Step::send;
}

void Delivery::close_in_on_refused_lines(const Answer& answer) {
  // The good lines are stored already, so further requests serve only to tell them from the bad ones.
  const bool is_optional =
      answer.rest_written && (answer.named.empty() || answer.named.size() < answer.dropped);
  const bool gives_up = is_optional && budget_ == 0;
  if (is_optional && !gives_up) --budget_;

  if (!answer.named.empty() && !gives_up) {
    reject_named(answer);
  } else if (parts_.size() == 1 || answer.dropped >= parts_.size()) {
    reject(answer, answer.message, parts_.take_out_all());
  } else if (gives_up) {
    reject(answer, "suspected, and perhaps stored: " + answer.message, parts_.take_out_all(), false);
  } else {
    halve();
  }
}

void Delivery::reject_named(const Answer& answer) {
  const bool others_in_part = answer.named.size() < parts_.size();
  const std::vector<Parts::Line> lines = parts_.take_out(answer.named);
  for (std::size_t at = 0; at < lines.size(); ++at) reject(answer, answer.named[at].detail, {lines[at]});
  if (!others_in_part) return;
  if (answer.rest_written && answer.all_named) {
    written();
  } else if (std::exchange(resent_without_named_, true)) {
    halve();  // A server that names one line at a time would else be sent the whole rest for each.
  }
}

// The first, the middle and the last line go alone. If all three are refused, it is not the data.
Delivery::Step Delivery::probe_answered(const Answer& answer) {
  if (answer.outcome == Outcome::retryable) return Step::retry_later;
  const unsigned probe = *std::exchange(probe_, std::nullopt);
  if (answer.outcome == Outcome::misconfigured) return Step::misconfigured;
  if (answer.outcome == Outcome::permanent && answer.clue != Clue::bad_data) {
    wants_more_lines_ = probe + 1 == tries;
    if (wants_more_lines_) return Step::misconfigured;
    probe_ = probe + 1;
    return Step::send;
  }
  credit_ = full_credit;
  halve();
  if (probe == 0 && answer.outcome == Outcome::written) {
    parts_.narrow_to(1);
    written();
  }
  return Step::send;
}

Delivery::Step Delivery::too_large(const Answer& answer) {
  if (parts_.size() == 1) {
    reject(answer, answer.message, parts_.take_out_all());
  } else {
    history_.max_request_bytes = request_bytes_ / 2;
  }
  return Step::send;
}

// A server that refuses a large body early may close before its 413 can be read.
Delivery::Step Delivery::cut_off() {
  if (++history_.cut_offs > 1 && request_bytes_ > large_body_bytes) {
    history_.max_request_bytes = request_bytes_ / 2;
  }
  return Step::retry_later;
}

// Most 500s pass, so the search for a line to blame starts only after plain retries.
Delivery::Step Delivery::crashed(const Answer& answer) {
  if (++history_.crashes < tries) return Step::retry_later;
  if (parts_.size() > 1) {
    halve();
    return history_.crashes == tries ? Step::retry_later : Step::send;
  }
  if (std::exchange(witnessed_, false) && ++strikes_ == tries) {
    reject(answer, answer.message, parts_.take_out_all());
    return Step::send;
  }

  // The line before is safe to repeat. A later one is sent again when its turn comes.
  const std::span<const Parts::Line> later = parts_.rest().subspan(1);
  witness_ = parts_.previous();
  if (witness_.empty() && !later.empty()) {
    witness_ = later[later.size() - 1 - failed_witnesses_ % later.size()].text;
  }
  wants_more_lines_ = witness_.empty();
  return witness_.empty() ? Step::retry_later : Step::send;
}

Delivery::Step Delivery::witness_answered(const Answer& answer) {
  witness_ = {};
  witnessed_ = answer.outcome == Outcome::written || answer.clue == Clue::bad_data;
  if (witnessed_) return Step::send;
  wants_more_lines_ = ++failed_witnesses_ >= tries;  // Every line of this batch may be at fault.
  return Step::retry_later;
}

void Delivery::give_up(Reason reason, const Answer& answer) {
  while (parts_.left() > 0) {
    refusals_.push_back({reason, answer.status, answer.message, true, parts_.take_out_all()});
  }
}

void Delivery::reject(const Answer& answer, std::string detail, std::vector<Parts::Line> lines, bool exact) {
  refusals_.push_back({Reason::rejected, answer.status, std::move(detail), exact, std::move(lines)});
  strikes_ = 0;
  witnessed_ = true;
}

Delivery::Progress Delivery::take_progress() {
  Progress progress{parts_.done_lines(), parts_.done_bytes() - reported_bytes_};
  reported_bytes_ += progress.new_bytes;
  std::ranges::sort(refusals_, {}, [](const Refusal& refusal) { return refusal.lines.front().index; });
  const auto ahead = std::ranges::partition_point(
      refusals_, [&](const Refusal& refusal) { return refusal.lines.front().index < progress.lines; });
  progress.refusals.assign(std::make_move_iterator(refusals_.begin()), std::make_move_iterator(ahead));
  refusals_.erase(refusals_.begin(), ahead);
  return progress;
}

}  // namespace spillway
