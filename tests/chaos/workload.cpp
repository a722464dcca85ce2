#include "chaos/workload.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace spillway::test::chaos {
namespace {

constexpr std::int64_t first_time = 1'700'000'000'000'000'000;

std::string_view after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string_view::npos ? "" : text.substr(at + label.size());
}

// Primes, so that the kinds do not keep step with batches or points.
std::optional<Kind> flaw_of(std::size_t number) {
  if (number % 1499 == 700) return Kind::conflict;
  // Several in a row, so that a list of them can be cut short.
  if (number % 1009 >= 300 && number % 1009 < 303) return Kind::unparsable;
  // One alone, which halving can find, and a stretch with too many for that.
  const std::size_t place = number % 4999;
  if (place == 500 || (place >= 2000 && place < 2200 && place % 5 == 0)) return Kind::forbidden;
  return std::nullopt;
}

std::string shuffled_tags(LineId id) {
  std::array<std::string, 3> tags{fmt::format("from={}", sources[id.source].name), "rack=r1", "zone=z1"};
  for (std::size_t turn = 0; turn < id.number / 3 % 6; ++turn) std::ranges::next_permutation(tags);
  return fmt::format("{}", fmt::join(tags, ","));
}

}  // namespace

Kind kind_of(LineId id) {
  const bool may_be_flawed = !sources[id.source].floods || id.number / 5000 % 8 == 7;
  if (const auto flaw = flaw_of(id.number); flaw && may_be_flawed) return *flaw;
  if (id.number % 7 == 0) return Kind::text;
  if (id.number % 5 == 0) return Kind::untimed;
  return id.number % 3 == 0 ? Kind::plain : Kind::gauge;
}

std::size_t point_of(LineId id) {
  // Most points get their values from neighbouring lines. Some get them over the length of several batches.
  constexpr std::size_t first_lasting_point = 1'000'000'000;
  if (id.number % 11 != 10) return id.number / 32;
  return first_lasting_point + id.number / 4096 * 64 + id.number / 11 % 64;
}

std::string line_text(LineId id) {
  const auto line = [id](std::string_view measurement, std::string_view fields) {
    return fmt::format("{},from={} {}n={}i {}", measurement, sources[id.source].name, fields, id.number,
                       first_time + id.number);
  };
  switch (kind_of(id)) {
    case Kind::gauge:
      return fmt::format("gauge,{} n={}i {}", shuffled_tags(id), id.number, first_time + point_of(id));
    case Kind::text:
      return line(R"(te\ xt)",
                  fmt::format("s=\"a \\\"b\\\", c=\\\\ é温\nm v=1 {}\",", std::string(id.number % 200, 'x')));
    case Kind::untimed:
      return fmt::format("untimed,from={} n={}i", sources[id.source].name, id.number);
    case Kind::conflict:
      return line("plain", "v=true,");
    case Kind::unparsable:
      return line("plain", "v=1u,");
    case Kind::forbidden:
    case Kind::plain:
      break;
  }
  return line("plain", "v=-1.50e3,");
}

std::optional<LineId> identify(std::string_view line) {
  const std::string_view name = after(line, ",from=");
  const auto* source = std::ranges::find(sources, name.substr(0, name.find_first_of(", ")), &Source::name);
  const std::string_view digits = after(name, "n=");
  LineId id{.source = static_cast<std::size_t>(source - sources.begin())};
  const bool has_number = std::from_chars(digits.begin(), digits.end(), id.number).ec == std::errc{};
  return source != sources.end() && has_number ? std::optional(id) : std::nullopt;
}

std::vector<std::string_view> split_points(std::string_view body) {
  std::vector<std::string_view> lines;
  std::size_t start = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (body[at] == '\\') {
      ++at;
    } else if (body[at] == '"') {
      in_string = !in_string;
    } else if (body[at] == '\n' && !in_string) {
      lines.push_back(body.substr(start, at - start));
      start = at + 1;
    }
  }
  if (start < body.size()) lines.push_back(body.substr(start));
  return lines;
}

}  // namespace spillway::test::chaos
