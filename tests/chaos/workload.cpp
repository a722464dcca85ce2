#include "chaos/workload.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>

namespace spillway::test::chaos {
namespace {

constexpr std::int64_t first_time = 1'700'000'000'000'000'000;

std::string_view after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string_view::npos ? "" : text.substr(at + label.size());
}

}  // namespace

Kind kind_of(LineId id) {
  // Primes, so that the kinds do not keep step with batches or points.
  if (id.number % 1499 == 700) return Kind::conflict;
  if (id.number % 1009 == 300) return Kind::unparsable;
  if (id.number % 7 == 0) return Kind::text;
  if (id.number % 5 == 0) return Kind::untimed;
  return id.number % 3 == 0 ? Kind::plain : Kind::gauge;
}

std::string line_text(LineId id) {
  const auto line = [id](std::string_view measurement, std::string_view fields, std::size_t time) {
    return fmt::format("{},from={} {}n={}i {}", measurement, sources[id.source].name, fields, id.number,
                       first_time + time);
  };
  switch (kind_of(id)) {
    case Kind::gauge:
      return line("gauge", "", point_of(id));
    case Kind::text:
      return line(R"(te\ xt)",
                  fmt::format("s=\"a \\\"b\\\", c=\\\\ é温\nm v=1 {}\",", std::string(id.number % 200, 'x')),
                  id.number);
    case Kind::untimed:
      return fmt::format("untimed,from={} n={}i", sources[id.source].name, id.number);
    case Kind::conflict:
      return line("plain", "v=true,", id.number);
    case Kind::unparsable:
      return line("plain", "v=1u,", id.number);
    case Kind::plain:
      break;
  }
  return line("plain", "v=-1.50e3,", id.number);
}

std::optional<LineId> identify(std::string_view line) {
  const std::string_view name = after(line, ",from=");
  const auto* source = std::ranges::find(sources, name.substr(0, name.find(' ')), &Source::name);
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
