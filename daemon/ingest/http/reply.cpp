#include "ingest/http/reply.hpp"

#include <fmt/format.h>

#include <boost/beast/http/status.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "generated/build_info.hpp"
#include "ledger/column.hpp"

namespace spillway {
namespace {

// Clients choose their API by it, and some refuse an old one. This is the first line with both /write and
// /api/v2/write.
constexpr std::string_view influxdb_version = "1.8.10";

std::string_view code_of(int status) {
  switch (status) {
    case 202:
      return "accepted";
    case 401:
      return "unauthorized";
    case 403:
      return "forbidden";
    case 404:
      return "not found";
    case 413:
      return "request too large";
    case 503:
      return "unavailable";
    default:
      return status < 500 ? "invalid" : "internal error";
  }
}

RefusalCause cause_of(int status) {
  if (status == 401) return RefusalCause::unauthorized;
  if (status == 403) return RefusalCause::forbidden;
  if (status == 404) return RefusalCause::not_found;
  if (status == 413) return RefusalCause::too_large;
  return status < 500 ? RefusalCause::bad_request : RefusalCause::unavailable;
}

Json error_body(int status, std::string_view message) {
  return {{"error", message}, {"code", code_of(status)}, {"message", message}};
}

}  // namespace

Reply Reply::error(int status, std::string_view message) {
  return {status, to_text(error_body(status, message)), std::string(message), cause_of(status)};
}

Reply Reply::bad_lines(std::span<const BadLine> examples, std::uint64_t count, bool rest_was_kept) {
  std::vector<std::string> faults;
  Json data = Json::array();
  for (const BadLine& line : examples) {
    const std::string_view text = shorten(line.text, 256);
    const std::string cause = at_column(line.cause, line.column);
    faults.push_back(fmt::format("unable to parse '{}': line {}, {}", text, line.number, cause));
    data.push_back({{"line_number", line.number}, {"error_message", cause}, {"original_line", text}});
  }
  Json body = error_body(
      400, rest_was_kept ? fmt::format("partial write: {} dropped={}", fmt::join(faults, "\n"), count)
                         : fmt::format("{}", fmt::join(faults, "\n")));
  body["data"] = std::move(data);
  return {400, to_text(body), faults.empty() ? "" : faults.front(), RefusalCause::bad_lines};
}

Reply Reply::health() {
  return {200, to_text({{"name", "spillway"},
                        {"message", "ready for writes"},
                        {"status", "pass"},
                        {"checks", Json::array()},
                        {"version", influxdb_version}})};
}

Reply Reply::ready() {
  return {200, R"({"status":"ready"})"};
}

Reply Reply::databases(const std::set<std::string>& names) {
  Json series{{"name", "databases"}, {"columns", Json::array({"name"})}, {"values", Json::array()}};
  for (const std::string& name : names) series["values"].push_back(Json::array({name}));
  const Json result{{"statement_id", 0}, {"series", Json::array({series})}};
  return {200, to_text({{"results", Json::array({result})}})};
}

Reply Reply::query_done() {
  return {200, R"({"results":[{"statement_id":0}]})"};
}

std::string Reply::on_the_wire(bool keep_alive, bool with_body) const {
  namespace http = boost::beast::http;
  const auto reason = http::obsolete_reason(http::int_to_status(status));
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nX-Influxdb-Version: {}\r\nX-Influxdb-Build: spillway\r\n"
      "X-Spillway-Version: {}\r\nConnection: {}\r\n{}",
      status, std::string_view(reason.data(), reason.size()), influxdb_version, version,
      keep_alive ? "keep-alive" : "close", status == 503 ? "Retry-After: 1\r\n" : "");
  if (status != 204) {
    text += fmt::format("Content-Type: application/json\r\nContent-Length: {}\r\n", json.size());
  }
  text += "\r\n";
  return with_body ? text += json : text;
}

}  // namespace spillway
