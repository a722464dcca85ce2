#include "ingest/http/api.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "base/authorization.hpp"
#include "base/text.hpp"
#include "ingest/http/url.hpp"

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

Call understand_write(Api api, const Parameters& parameters, const ListenerConfig& config) {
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

  return WriteRequest{.database = std::string(parameters[api == Api::v2 ? "bucket" : "db"]),
                      .retention_policy = std::string(parameters["rp"]),
                      .is_bucket = api == Api::v2,
                      .precision = *precision,
                      .accept_partial = *accept_partial,
                      .sync = *sync};
}

std::optional<Api> write_api_at(std::string_view path) {
  static constexpr auto paths = std::to_array<Named<Api>>(
      {{"/write", Api::v1}, {"/api/v2/write", Api::v2}, {"/api/v3/write_lp", Api::v3}});
  return value_named(paths, path);
}

bool is_authorized(const RequestHead& head, const Parameters& parameters, const Secret& token) {
  if (!token) return true;
  const std::string expected = token.cached();
  return carries_token(head.authorization, expected) || same_secret(parameters["p"], expected);
}

}  // namespace

Call understand(const RequestHead& head, const ListenerConfig& config) {
  // Any site that the operator visits could else write to a port on loopback.
  if (head.has_origin) {
    return Reply::error(403, "requests from web pages are refused (it has an Origin header)");
  }
  const RequestUrl url(head.target);
  const std::string_view path = url.path;
  if (path == "/ping") return Reply{};
  if (path == "/health") return Reply::health();

  const std::optional<Api> api = write_api_at(path);
  if (!api && path != "/query") {
    return Reply::error(404, "write to /write, /api/v2/write or /api/v3/write_lp");
  }
  const Parameters parameters(url.query);
  if (!is_authorized(head, parameters, config.token)) return Reply::error(401, "authorization failed");
  if (!api) return QueryRequest{std::string(parameters["q"])};
  if (head.method != "POST") return Reply::error(405, "a write must be a POST");
  return understand_write(*api, parameters, config);
}

Reply answer_query(const QueryRequest& request, std::string_view form) {
  const std::string query = request.query.empty() ? std::string(Parameters(trim(form))["q"]) : request.query;
  if (boost::istarts_with(trim(query), "CREATE DATABASE ")) return Reply::query_done();
  return Reply::error(400, "spillway only takes writes; send queries to the database itself");
}

void split_bucket(WriteRequest& request) {
  std::string_view policy = request.database;
  const std::string_view database = take_until(policy, '/');
  const bool is_name = database.find_first_not_of('.') != std::string_view::npos;
  if (!is_name || contains(policy, "/") || !request.retention_policy.empty()) return;
  request.retention_policy = policy;
  request.database.resize(database.size());
}

}  // namespace spillway
