#include "ingest/http/api.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"

namespace spillway {
namespace {

// The other spellings that one write API or another takes.
constexpr auto precision_aliases = std::to_array<Named<Precision>>({
    {"n", Precision::ns},
    {"u", Precision::us},
    {"µ", Precision::us},
    {"m", Precision::minutes},
    {"h", Precision::hours},
    {"nanosecond", Precision::ns},
    {"microsecond", Precision::us},
    {"millisecond", Precision::ms},
    {"second", Precision::s},
});

std::optional<bool> to_flag(std::string_view text, bool if_empty) {
  if (text.empty()) return if_empty;
  if (boost::iequals(text, "true") || text == "1") return true;
  if (boost::iequals(text, "false") || text == "0") return false;
  return std::nullopt;
}

Call understand_write(Api api, Grant grant, const Parameters& parameters, const ListenerConfig& config) {
  std::optional precision = config.rules.precision;
  if (const std::string_view name = parameters["precision"]; !name.empty()) {
    precision = value_named(precision_names, name);
    if (!precision) precision = value_named(precision_aliases, name);
    if (!precision) {
      return Reply::error(400, fmt::format("invalid precision \"{}\"; use ns, us, ms or s", name));
    }
  } else if (api == Api::v3 && precision == Precision::unset) {
    precision = Precision::automatic;
  }
  const std::optional accept_partial = to_flag(parameters["accept_partial"], true);
  const std::optional sync = to_flag(parameters["sync"], false);
  if (!accept_partial || !sync) return Reply::error(400, "accept_partial and sync must be true or false");

  const std::string_view database = parameters[api == Api::v2 ? "bucket" : "db"];
  return WriteRequest{.grant = std::move(grant),
                      .database = std::string(database),
                      .retention_policy = std::string(parameters["rp"]),
                      .is_bucket = api == Api::v2 || (api == Api::v3 && database.ends_with("/autogen")),
                      .precision = *precision,
                      .accept_partial = *accept_partial,
                      .sync = *sync};
}

std::optional<Api> write_api_at(std::string_view path) {
  static constexpr auto paths = std::to_array<Named<Api>>(
      {{"/write", Api::v1}, {"/api/v2/write", Api::v2}, {"/api/v3/write_lp", Api::v3}});
  return value_named(paths, path);
}

// InfluxDB 2 answers these with and without its prefix.
std::optional<Reply> answer_probe(std::string_view path, const Parameters& parameters) {
  skip_prefix(path, "/api/v2");
  if (path == "/ping" && to_flag(parameters["verbose"], false).value_or(true)) return Reply::health();
  if (path == "/ping" || path == "/status") return Reply{};
  if (path == "/health") return Reply::health();
  if (path == "/ready") return Reply::ready();
  return std::nullopt;
}

// A quoted name is one word, without its quotes. A semicolon may end the statement.
std::vector<std::string> words_of(std::string_view statement) {
  statement = trim(statement);
  if (statement.ends_with(';')) statement.remove_suffix(1);
  std::istringstream text{std::string(statement)};
  std::vector<std::string> words;
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  return words;
}

bool are_keywords(std::span<const std::string> words, std::initializer_list<std::string_view> keywords) {
  return std::ranges::equal(words, keywords, [](std::string_view word, std::string_view keyword) {
    return boost::iequals(word, keyword);
  });
}

}  // namespace

Call understand(const RequestHead& head, const ListenerConfig& config) {
  // Any site that the operator visits could else write to a port on loopback.
  if (head.has_origin) {
    return Reply::error(403, "requests from web pages are refused (it has an Origin header)");
  }
  const RequestUrl url(head.target);
  const std::string_view path = url.path;
  const Parameters parameters(url.query);
  const std::optional<Api> api = write_api_at(path);
  if (!api && path != "/query") {
    if (std::optional<Reply> reply = answer_probe(path, parameters)) return std::move(*reply);
    return Reply::error(404, "write to /write, /api/v2/write or /api/v3/write_lp");
  }
  std::optional<Grant> grant = Grant::of(head, parameters, config);
  if (!grant) return Reply::error(401, "authorization failed");
  if (!api) {
    return QueryRequest{std::move(*grant), std::string(parameters["q"]), std::string(parameters["db"])};
  }
  if (head.method != "POST") return Reply::error(405, "a write must be a POST");
  return understand_write(*api, std::move(*grant), parameters, config);
}

Statement understand_query(const QueryRequest& request, std::string_view form) {
  const Parameters in_form(trim(form));
  const std::vector<std::string> all_words = words_of(request.query.empty() ? in_form["q"] : request.query);
  const std::span words(all_words);
  if (are_keywords(words, {"SHOW", "DATABASES"})) return ShowDatabases{};
  if (words.size() < 3 || words[2].empty() || !are_keywords(words.first(2), {"CREATE", "DATABASE"})) {
    return Reply::error(400, "spillway only takes writes; send queries to the database itself");
  }
  // An export spells out the default policy.
  if (words.size() == 3 || are_keywords(words.subspan(3), {"WITH", "NAME", "autogen"})) {
    return CreateDatabase{words[2]};
  }
  return Reply::error(400,
                      "spillway takes only a plain CREATE DATABASE; send this one to the database itself");
}

void split_bucket(WriteRequest& request) {
  std::string_view policy = request.database;
  const std::string_view database = take_until(policy, '/');
  const bool is_name = database.find_first_not_of('.') != std::string_view::npos;
  if (!is_name || policy.contains('/') || !request.retention_policy.empty()) return;
  request.retention_policy = policy;
  request.database.resize(database.size());
}

}  // namespace spillway
