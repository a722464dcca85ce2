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
      return error(500, dice.one_in(2) ? "internal error" : "partial write");
    case Fault::busy:
      return error(static_cast<int>(dice.between(502, 504)), "try again later");
    case Fault::throttle:
      return Answer{.status = 429, .headers = {{"Retry-After", dice.one_in(8) ? "1" : "0"}}};
    case Fault::unauthorized:
      return error(401, "authorization failed");
    case Fault::web_page:
      return Answer{
          .status = 200,
          .body = dice.one_in(2) ? "<!doctype html><title>Sign in</title>" : R"({"links":{"self":"/api"}})"};
    case Fault::too_large:
      return error(413, "Request Entity Too Large");
    default:
      return std::nullopt;
  }
}

/// The lines of one request that the server did not store.
struct Flaws {
  std::size_t conflicts = 0;
  std::size_t forbidden = 0;
  std::vector<std::string> parse_errors;

  std::size_t count() const { return conflicts + forbidden + parse_errors.size(); }
};

std::string complaint(const Flaws& flaws, std::size_t lines, Dice& dice) {
  if (flaws.forbidden > 0) {
    return fmt::format("partial write: points refused by a rule dropped={}", flaws.count());
  }
  // As in InfluxDB, a conflict hides the parse errors.
  if (flaws.conflicts > 0) {
    return fmt::format(R"(partial write: field type conflict: input field \"v\" on measurement \"plain\" )"
                       "is type boolean, already exists as type float dropped={}",
                       flaws.conflicts);
  }
  std::string quoted = fmt::format("{}", fmt::join(flaws.parse_errors, "\\n"));
  if (flaws.count() == lines) return quoted;
  if (dice.one_in(2)) return "partial write: " + quoted + " dropped=0";
  // As InfluxDB Cloud does, which quotes only the first.
  return fmt::format("partial write error ({} written): {}", lines - flaws.count(),
                     flaws.parse_errors.front());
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
  auto fault = static_cast<Fault>(spell_dice_.between(1, static_cast<std::size_t>(Fault::too_large)));
  if (spell_dice_.one_in(3)) fault = spell_dice_.one_in(2) ? Fault::none : Fault::slow;
  // The daemon adds requests only after several have succeeded.
  spell_end_ =
      now + (fault == Fault::slow ? spell_dice_.milliseconds(500, 2000) : spell_dice_.milliseconds(50, 600));
  begin(fault);
}

ServiceRecord FaultyUpstream::finish() {
  server_.stop();
  return record_;
}

void FaultyUpstream::begin(Fault fault) {
  if (fault_.exchange(fault) == Fault::down) server_.start();
  if (fault == Fault::down) server_.stop();
}

Answer FaultyUpstream::serve(const Request& request) {
  const std::string database = database_of(request);
  const std::vector<std::string_view> lines = split_points(request.body);
  note_overlap(request, database);
  const Fault fault = fault_for(request);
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
  ++record_.answers[describe(answer, !refused)];
  return answer;
}

std::chrono::milliseconds FaultyUpstream::queueing_time() {
  return fault_ == Fault::slow ? request_dice_.milliseconds(25, 70) : request_dice_.milliseconds(0, 2);
}

void FaultyUpstream::note_overlap(const Request& request, const std::string& database) {
  Timeline& timeline = timelines_[database];
  if (request.time < timeline.latest_service) ++record_.overlapped;
  if (request.time < timeline.latest_arrival) ++record_.overtaken;
  timeline = {std::max(timeline.latest_arrival, request.time), std::chrono::steady_clock::now()};
}

Fault FaultyUpstream::fault_for(const Request& request) {
  const Fault fault = fault_;
  if (fault == Fault::too_large) return request.body.size() > small_body_limit ? fault : Fault::none;
  return request_dice_.one_in(4) ? Fault::none : fault;
}

Answer FaultyUpstream::commit(const std::string& database, const std::vector<std::string_view>& lines) {
  Flaws flaws;
  for (const std::string_view line : lines) {
    const auto id = identify(line);
    const Kind kind = id ? kind_of(*id) : Kind::plain;
    const std::size_t flaws_before = flaws.count();
    if (kind == Kind::conflict) ++flaws.conflicts;
    if (kind == Kind::forbidden) ++flaws.forbidden;
    if (kind == Kind::unparsable) {
      flaws.parse_errors.push_back(fmt::format("unable to parse '{}': invalid number", line));
    }
    const bool stored = flaws.count() == flaws_before;
    judge_.offered(database, line, stored);
    if (!stored) judge_.blamed(*id);
  }
  if (flaws.count() == 0) return {};

  for (const std::string_view line : lines) {
    if (const auto id = identify(line)) judge_.suspected(*id);
  }
  return error(400, complaint(flaws, lines.size(), request_dice_));
}

}  // namespace spillway::test::chaos
