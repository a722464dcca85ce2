#include "chaos/faulty_upstream.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

namespace spillway::test::chaos {
namespace {

// Any one line fits.
constexpr std::size_t small_body_limit = 1024;

Answer error(int status, std::string_view message) {
  return {.status = status, .body = fmt::format(R"({{"error":"{}"}})", message)};
}

/// Empty if the request is to be committed.
std::optional<Answer> refusal(Fault fault, Dice& dice) {
  switch (fault) {
    case Fault::hang:
      return Answer::hang();
    case Fault::reset:
      return Answer::reset();
    case Fault::crash:
      return error(500, "internal error");
    case Fault::busy:
      return error(static_cast<int>(dice.between(502, 504)), "try again later");
    case Fault::throttle:
      return Answer{.status = 429, .headers = {{"Retry-After", dice.one_in(8) ? "1" : "0"}}};
    case Fault::unauthorized:
      return error(401, "authorization failed");
    case Fault::too_large:
      return error(413, "Request Entity Too Large");
    default:
      return std::nullopt;
  }
}

std::string database_of(const Request& request) {
  const std::size_t start = request.target.find("db=") + 3;
  return request.target.substr(start, request.target.find('&', start) - start);
}

std::string describe(const Answer& answer, bool committed) {
  if (answer.manner == Answer::Manner::reply) return std::to_string(answer.status);
  return std::string(committed ? "commit+" : "") + (answer.manner == Answer::Manner::hang ? "hang" : "reset");
}

}  // namespace

FaultyUpstream::FaultyUpstream(Judge& judge, Dice dice)
    : judge_(judge), spell_dice_(dice.split()), request_dice_(dice.split()) {
  server_.answer_with([this](const Request& request) { return serve(request); });
}

void FaultyUpstream::tick() {
  const auto now = std::chrono::steady_clock::now();
  if (now < spell_end_) return;
  spell_end_ = now + spell_dice_.milliseconds(50, 600);
  const auto fault = static_cast<Fault>(spell_dice_.between(1, static_cast<std::size_t>(Fault::too_large)));
  begin(spell_dice_.one_in(3) ? Fault::none : fault);
}

std::map<std::string, std::size_t> FaultyUpstream::finish() {
  server_.stop();
  return answers_;
}

void FaultyUpstream::begin(Fault fault) {
  if (fault_.exchange(fault) == Fault::down) server_.start();
  if (fault == Fault::down) server_.stop();
}

Answer FaultyUpstream::serve(const Request& request) {
  const std::string database = database_of(request);
  const std::vector<std::string_view> lines = split_points(request.body);
  const Fault fault = fault_for(request, database);
  const std::optional<Answer> refused = refusal(fault, request_dice_);

  Answer answer = refused ? *refused : commit(database, lines);
  if (fault == Fault::commit_then_hang) answer = Answer::hang();
  if (fault == Fault::commit_then_reset) answer = Answer::reset();
  if (refused) {
    for (const std::string_view line : lines) judge_.offered(database, line, false);
  }
  // A line that keeps drawing a 500 by itself may be given up.
  if (fault == Fault::crash && lines.size() == 1) {
    if (const auto id = identify(lines.front())) judge_.blamed(*id);
  }
  ++answers_[describe(answer, !refused)];
  return answer;
}

Fault FaultyUpstream::fault_for(const Request& request, const std::string& database) {
  // No client can keep order against a server that commits an abandoned request after its successor.
  std::size_t& newest = newest_connection_[database];
  if (request.connection < newest) return Fault::reset;
  newest = request.connection;

  const Fault fault = fault_;
  if (fault == Fault::too_large) return request.body.size() > small_body_limit ? fault : Fault::none;
  return request_dice_.one_in(4) ? Fault::none : fault;
}

Answer FaultyUpstream::commit(const std::string& database, const std::vector<std::string_view>& lines) {
  std::size_t conflicts = 0;
  std::vector<std::string> complaints;
  for (const std::string_view line : lines) {
    const auto id = identify(line);
    const Kind kind = id ? kind_of(*id) : Kind::plain;
    const bool stored = kind != Kind::conflict && kind != Kind::unparsable;
    judge_.offered(database, line, stored);
    if (!stored) judge_.blamed(*id);
    if (kind == Kind::conflict) ++conflicts;
    if (kind == Kind::unparsable) {
      complaints.push_back(fmt::format("unable to parse '{}': invalid number", line));
    }
  }

  // As in InfluxDB, a conflict hides the parse errors.
  if (conflicts > 0) {
    return error(400, fmt::format("partial write: field type conflict dropped={}", conflicts));
  }
  if (complaints.empty()) return {};
  const std::string quoted = fmt::format("{}", fmt::join(complaints, "\\n"));
  return error(400, complaints.size() == lines.size() ? quoted : "partial write: " + quoted + " dropped=0");
}

}  // namespace spillway::test::chaos
