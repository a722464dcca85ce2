#include "protocol/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::size_t none = std::string_view::npos;
using Verdict = LineChecker::Verdict;

bool is_http_request(std::string_view line, Defect defect) {
  if (defect == Defect::too_long) return line.starts_with("POST /");
  line = trim(line);
  return line.ends_with(" HTTP/1.1") || line.ends_with(" HTTP/1.0") || line == "PRI * HTTP/2.0";
}

}  // namespace

void LineReader::feed(std::string_view bytes) {
  bytes = complete_held(bytes);
  held_.append(bytes.substr(consume(bytes, false)));
}

void LineReader::finish(std::string_view bytes) {
  bytes = complete_held(bytes);
  if (held_.empty()) {
    consume(bytes, true);
  } else {
    consume_held(true);
  }
}

bool LineReader::cut_off() {
  give_up_string();
  const std::string_view tail = line_content(held_);
  const bool lost_line = !tail.empty() && tail.front() != '#';
  if (lost_line) skip({Defect::truncated, "the input was cut off inside this line"}, held_);
  std::string().swap(held_);
  return lost_line;
}

void LineReader::give_up_string() {
  if (string_open_until_ == 0) return;
  const std::size_t skipped = skip_string_start(held_);
  held_.erase(0, skipped);
  string_fails_until_ -= skipped;
  consume_held(false);
}

void LineReader::give_up_line() {
  give_up_string();
  if (held_.empty()) return;
  skip({Defect::too_long, "unfinished lines have used up their memory, and this one is the longest"}, held_);
  std::string().swap(held_);
  discarding_ = true;
}

// Copies only as much as it takes to finish the held line, and returns the rest.
std::string_view LineReader::complete_held(std::string_view bytes) {
  while (!bytes.empty() && (discarding_ || !held_.empty())) {
    const std::size_t newline = bytes.find('\n');
    const std::string_view piece = bytes.substr(0, newline == none ? none : newline + 1);
    bytes.remove_prefix(piece.size());
    if (discarding_) {
      discarding_ = newline == none;
    } else {
      held_.append(piece);
      if (newline != none || held_.size() > longest_raw_line()) consume_held(false);
    }
  }
  return bytes;
}

void LineReader::consume_held(bool input_ends) {
  const std::size_t used = consume(held_, input_ends);
  if (used == 0) return;
  held_.erase(0, used);
  if (held_.capacity() > 1_KiB) held_.shrink_to_fit();
}

std::size_t LineReader::consume(std::string_view text, bool input_ends) {
  checker_.start_block();
  std::string_view rest = text;
  const auto move_on = [&](std::size_t bytes) {
    rest.remove_prefix(bytes);
    string_fails_until_ -= std::min(string_fails_until_, bytes);
  };
  while (!saw_http_request_) {
    if (string_open_until_ == 0) move_on(read_regular_lines(rest));
    if (rest.empty()) break;
    const std::size_t used =
        string_open_until_ > 0 ? follow_string(rest, input_ends) : read_line(rest, input_ends);
    if (used == 0) return text.size() - rest.size();
    move_on(used);
  }
  return text.size();
}

std::size_t LineReader::read_regular_lines(std::string_view text) {
  const Skimmed regular = checker_.pass_regular(text, sink_);
  lines_ += regular.lines;
  return regular.bytes;
}

std::size_t LineReader::read_line(std::string_view text, bool input_ends) {
  const std::size_t newline = text.find('\n');
  const std::string_view line = text.substr(0, newline);
  const std::size_t length = std::min(line.size() + 1, text.size());
  if (line.size() > longest_raw_line()) {
    skip(LineChecker::too_long, line.substr(0, longest_raw_line()));
    discarding_ = newline == none;
    return length;
  }
  if (newline == none && !input_ends) return 0;

  const Verdict verdict = checker_.pass(line, sink_);
  if (verdict == Verdict::open_string && newline != none && newline >= string_fails_until_) {
    string_open_until_ = length;
    quote_column_ = checker_.fault().column;
    return follow_string(text, input_ends);
  }
  if (verdict == Verdict::good) note_repairs(line);
  if (verdict == Verdict::nothing && !line_content(line).empty()) sink_.note_comment(line_content(line));
  if (verdict == Verdict::good || verdict == Verdict::nothing) {
    ++lines_;
  } else {
    skip(checker_.fault(), line);
  }
  return length;
}

std::size_t LineReader::follow_string(std::string_view text, bool input_ends) {
  while (true) {
    const std::size_t newline = text.find('\n', string_open_until_);
    const std::string_view so_far = text.substr(0, newline);
    if (so_far.size() > longest_raw_line()) break;
    if (newline == none && !input_ends) return 0;

    const Verdict verdict = checker_.follow_string(so_far.substr(string_open_until_));
    if (verdict == Verdict::good && checker_.pass(so_far, sink_) == Verdict::good) {
      note_repairs(so_far);
      string_open_until_ = 0;
      lines_ += std::ranges::count(so_far, '\n') + 1;
      return std::min(so_far.size() + 1, text.size());
    }
    if (verdict != Verdict::open_string || newline == none) break;
    string_open_until_ = newline + 1;
  }
  return skip_string_start(text);
}

std::size_t LineReader::skip_string_start(std::string_view text) {
  string_fails_until_ = std::exchange(string_open_until_, 0);
  const std::string_view line = text.substr(0, text.find('\n'));
  skip({Defect::invalid, "string has no closing quote", quote_column_}, line);
  return line.size() + 1;
}

void LineReader::note_repairs(std::string_view text) {
  if (!checker_.repairs().empty()) sink_.note_repairs({checker_.repairs(), text, lines_ + 1});
}

void LineReader::skip(BadLine fault, std::string_view text) {
  fault.text = text;
  fault.number = ++lines_;
  if (source_ == Source::stream && fault.number == 1 && is_http_request(text, fault.defect)) {
    saw_http_request_ = true;
    // A query string may hold a password.
    fault = {Defect::invalid, "this is an HTTP request; point the client at an http:// listener", 0,
             text.substr(0, text.find('?')), 1};
  }
  sink_.skip(fault);
}

// Leaves room for a byte order mark and a carriage return, which do not count.
std::size_t LineReader::longest_raw_line() const {
  return checker_.rules().max_line_bytes + 4;
}

}  // namespace spillway
