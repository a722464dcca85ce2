#include "writer/delivery.hpp"

#include <algorithm>

namespace spillway {
namespace {

using Step = Delivery::Step;

constexpr unsigned controls_to_reject = 3;
constexpr std::size_t max_control_bytes = 4_KiB;

// Most 5xx answers stop by themselves. That is even more likely if they come from a gateway, as 502 and 504
// do.
unsigned crashes_before_doubt(const Answer& answer) {
  return answer.status == 500 ? 3 : 8;
}

// Empty if finding its start would take reading all the others, as it does when a string holds a newline.
std::string_view last_line_of(std::string_view lines) {
  const std::string_view line = lines.substr(lines.rfind('\n', lines.size() - 2) + 1);
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); at += line[at] == '\\' ? 2 : 1) in_string ^= line[at] == '"';
  return in_string ? "" : line;
}

}  // namespace

std::string_view Delivery::request(BatchLines& text) {
  if (state_ == State::checking) {
    if (control_.empty()) control_ = control(text);
    return control_;
  }
  body_ = search_.body(text);
  if (body_.size() > server_->request_size.limit()) {
    fit_part_to_limit(text);
    body_ = search_.body(text);
  }
  return body_;
}

// Three kinds of line take turns as the control, because any one of them may be bad itself: a line that the
// server has stored, the newest line that waits, and a line from somewhere in this batch. The last two stay
// pending, and are sent again when their turn comes.
std::string_view Delivery::control(BatchLines& text) {
  if (next_control_ % 3 == 0 && !server_->good_line.empty()) return server_->good_line;
  if (next_control_ % 3 < 2) return {};
  const std::vector<LineNumber> lines = search_.unsent().numbers();
  constexpr std::size_t large_prime = 1'000'003;
  return text[lines[next_control_ * large_prime % lines.size()]];
}

void Delivery::fit_part_to_limit(BatchLines& text) {
  std::uint64_t count = 0;
  std::size_t bytes = 0;
  for (const LineNumber line : search_.part().numbers()) {
    bytes += text[line].size() * search_.copies();
    if (bytes > server_->request_size.limit()) break;
    ++count;
  }
  search_.narrow_to(std::max<std::uint64_t>(count, 1));
}

Step Delivery::answered(const Answer& answer, Clock::duration took, BatchLines& text) {
  if (state_ != State::checking && answer.outcome == Outcome::written) {
    server_->request_size.written(body_.size(), took);
  }
  const Step step = state_ == State::checking ? control_answered(answer, text) : part_answered(answer, text);
  return is_done() ? Step::done : step;
}

Step Delivery::control_answered(const Answer& answer, BatchLines& text) {
  std::string control = std::exchange(control_, {});
  if (answer.outcome != Outcome::written) {
    ++next_control_;
    return wait(answer);
  }
  passed_control_ = std::move(control);
  state_ = State::blaming;
  ++controls_passed_;
  if (search_.part().size() == 1 && text[search_.part().front()] == passed_control_) {
    search_.written();
    controls_passed_ = 0;
  }
  return Step::send;
}

Step Delivery::part_answered(const Answer& answer, BatchLines& text) {
  switch (answer.outcome) {
    case Outcome::written:
      remember_good_line();
      search_.written();
      break;
    case Outcome::refused:
      // It may have stored a newer value for that line's point, which a control would then overwrite.
      if (answer.complaint.rest_was_stored) server_->good_line.clear();
      search_.refused(answer, text, server_->matcher);
      break;
    case Outcome::too_large:
      if (search_.part().size() > 1) {
        server_->request_size.too_large(body_.size());
      } else if (answer.status >= 500) {
        return crashed(answer, text);  // The words of a server that fails are no reason to reject a line.
      } else {
        search_.refused(answer, text, server_->matcher);
      }
      break;
    case Outcome::crashed:
      return crashed(answer, text);
    case Outcome::unexplained:
      return doubt(answer, text);
    case Outcome::overloaded:
      server_->request_size.overloaded(body_.size());
      // If the server hangs up even on a small request, the cause may be a line rather than the size.
      if (answer.status == 0 && (body_.size() <= RequestSize::small || search_.part().size() == 1)) {
        return crashed(answer, text);
      }
      return wait(answer);
    case Outcome::unavailable:
    case Outcome::misconfigured:
      return wait(answer);
  }
  controls_passed_ = 0;
  return Step::send;
}

// The first control is sent after the retry delay and instead of the retry. So a server that is down still
// gets only one request for each delay.
Step Delivery::crashed(const Answer& answer, BatchLines& text) {
  if (state_ == State::blaming) return doubt(answer, text);
  const Step step = wait(answer);
  if (++crashes_ >= crashes_before_doubt(answer)) state_ = State::checking;
  return step;
}

Step Delivery::doubt(const Answer& answer, BatchLines& text) {
  const bool narrows = search_.may_narrow();
  if (state_ == State::sending || (!narrows && controls_passed_ < controls_to_reject)) {
    state_ = State::checking;
    return Step::send;
  }
  // Behind a balancer with one broken node of two, the controls could always reach the good node and the
  // part the broken one. Sending the part twice in a row breaks that rhythm.
  if (!narrows && controls_passed_++ == controls_to_reject) return Step::send;

  controls_passed_ = 0;
  const bool is_4xx = answer.outcome == Outcome::unexplained;
  const bool must_be_halved = !narrows && search_.part().size() > 1 &&
                              (!is_4xx || std::ranges::contains(text.split(search_.part()), passed_control_));
  if (!must_be_halved) {
    search_.refused(answer, text, server_->matcher);
    return Step::send;
  }
  // The search has spent its budget, but the part cannot be rejected whole: a 5xx rejects only single lines,
  // and a line that got through as a control is stored.
  search_.narrow_to(search_.part().size() / 2);
  return is_4xx ? Step::send : wait(answer);
}

Step Delivery::wait(const Answer& answer) {
  state_ = State::sending;
  controls_passed_ = 0;
  const bool is_set_up = answer.outcome == Outcome::misconfigured || answer.outcome == Outcome::unexplained;
  return is_set_up ? Step::misconfigured : Step::retry_later;
}

void Delivery::remember_good_line() {
  const std::string_view line = last_line_of(body_);
  server_->good_line = line.size() <= max_control_bytes ? line : "";
}

}  // namespace spillway
