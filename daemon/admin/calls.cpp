#include "admin/calls.hpp"

#include <fmt/format.h>

#include "admin/actions.hpp"
#include "admin/page.hpp"
#include "admin/purge.hpp"
#include "admin/sending.hpp"
#include "admin/watching.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

using httplib::Request;
using httplib::Response;

// The library would compress text/plain for a browser, and so hold lines back.
constexpr const char* lines_type = "application/vnd.influx.line-protocol; charset=utf-8";

void answer(Response& response, const AdminReply& reply) {
  response.status = reply.status;
  response.set_content(reply.json + '\n', "application/json");
}

void answer_probe(Response& response, const std::string& trouble) {
  response.status = trouble.empty() ? 200 : 503;
  response.set_content((trouble.empty() ? "ok" : trouble) + '\n', "text/plain");
}

std::vector<std::string> patterns_in(const Request& request) {
  const std::string pattern = request.get_param_value("match");
  if (pattern.empty() && request.has_param("match")) throw RefusedCall(400, "match is empty");
  return pattern.empty() ? std::vector<std::string>() : std::vector{pattern};
}

std::chrono::seconds seconds_in(const Request& request) {
  if (!request.has_param("seconds")) return usual_top_duration;
  const std::chrono::seconds duration(to_integer<int>(request.get_param_value("seconds")).value_or(0));
  if (duration >= 1s && duration <= max_top_duration) return duration;
  throw RefusedCall(400,
                    fmt::format("seconds must be a whole number from 1 to {}", max_top_duration.count()));
}

// A slip of the pen must not start a real one.
bool is_dry_run(const Request& request) {
  return request.has_param("dry_run") && request.get_param_value("dry_run") != "false";
}

}  // namespace

std::span<const Calls::Endpoint> Calls::endpoints() {
  static constexpr auto table = std::to_array<Endpoint>({
      {"GET", "/", &Calls::page},
      {"GET", "/stats", &Calls::stats},
      {"GET", "/metrics", &Calls::metrics},
      {"GET", "/healthz", &Calls::healthz},
      {"GET", "/readyz", &Calls::readyz},
      {"GET", "/top", &Calls::top, &Calls::tops_},
      {"GET", "/tap", &Calls::tap, &Calls::taps_},
      {"POST", "/flush", &Calls::flush, &Calls::actions_},
      {"POST", "/replay", &Calls::replay, &Calls::actions_},
      {"POST", "/reload", &Calls::reload, &Calls::actions_},
      {"POST", "/send", &Calls::send, &Calls::actions_},
      {"POST", "/purge", &Calls::purge, &Calls::actions_},
  });
  return table;
}

const Calls::Endpoint& Calls::endpoint_for(const Request& request) {
  const std::string path = page_file_at(request.path) ? "/" : request.path;
  const auto endpoint = std::ranges::find(endpoints(), path, &Endpoint::path);
  if (endpoint == endpoints().end()) {
    std::vector<std::string_view> paths(endpoints().size());
    std::ranges::transform(endpoints(), paths.begin(), &Endpoint::path);
    throw RefusedCall(404, fmt::format("try one of {}", fmt::join(paths, ", ")));
  }
  if (endpoint->method != (request.method == "HEAD" ? "GET" : request.method)) {
    throw RefusedCall(405, fmt::format("use {}", endpoint->method));
  }
  return *endpoint;
}

void Calls::handle(const Request& request, Response& response) try {
  const Endpoint& endpoint = endpoint_for(request);
  Places::Place place;
  if (endpoint.places != nullptr) {
    if (!is_trusted_(request)) throw RefusedCall(403, "only for local callers, or with the admin token");
    place = (this->*endpoint.places).take();
    if (!place) throw RefusedCall(429, "too many calls of this kind are under way");
  }
  response.status = 200;
  (this->*endpoint.serve)(request, response);
  // A streamed body is written after this returns. The response keeps its releaser until that is over.
  response.content_provider_resource_releaser_ = [place](bool /*succeeded*/) {};
} catch (const RefusedCall& refusal) {
  answer(response, AdminReply::error(refusal.status, refusal.what()));
}

std::vector<std::shared_ptr<Database>> Calls::databases_named_in(const Request& request) const {
  const std::string name = request.get_param_value("database");
  std::vector<std::shared_ptr<Database>> databases = daemon_.databases();
  std::erase_if(databases, [&](const auto& database) { return !database->config()->answers_to(name); });
  if (databases.empty()) throw RefusedCall(404, fmt::format("there is no database named \"{}\"", name));
  return databases;
}

void Calls::page(const Request& request, Response& response) {
  const auto [type, content] = page_file_at(request.path).value();
  response.set_content(std::string(content), std::string(type));
}

void Calls::stats(const Request& request, Response& response) {
  Snapshot snapshot = observer_.snapshot();
  if (request.has_param("database")) {
    const auto wanted = databases_named_in(request);
    std::erase_if(snapshot.databases, [&](const auto& database) {
      return !std::ranges::contains(wanted, database.first, &Database::name);
    });
  }
  response.set_content(stats_json(snapshot, is_trusted_(request)), "application/json");
}

void Calls::metrics(const Request& /*request*/, Response& response) {
  response.set_content(prometheus_text(daemon_.snapshot()), "text/plain; version=0.0.4; charset=utf-8");
}

void Calls::healthz(const Request& /*request*/, Response& response) {
  const std::string_view stuck = daemon_.stuck_loop();
  answer_probe(response, stuck.empty() ? "" : fmt::format("the {} loop has stopped turning", stuck));
}

void Calls::readyz(const Request& /*request*/, Response& response) {
  answer_probe(response, daemon_.is_ready() ? "" : "stopping");
}

// Only a streamed answer can notice that its client has gone.
void Calls::top(const Request& request, Response& response) {
  response.set_chunked_content_provider(
      "application/json", [this, duration = seconds_in(request)](std::size_t /*offset*/, auto& client) {
        write_top(*daemon_.watchers, duration, {client, client_time, closing_});
        return true;
      });
}

void Calls::tap(const Request& request, Response& response) {
  const auto call = std::make_shared<TapCall>(*daemon_.watchers, patterns_in(request));
  response.set_chunked_content_provider(lines_type, [this, call](std::size_t /*offset*/, auto& client) {
    call->write_to({client, client_time, closing_});
    return true;
  });
}

void Calls::flush(const Request& request, Response& response) {
  const auto databases = request.has_param("database") ? databases_named_in(request) : daemon_.databases();
  answer(response, flush_databases(databases, closing_));
}

void Calls::replay(const Request& request, Response& response) {
  const ReplayOptions options{patterns_in(request), daemon_.edits(), is_dry_run(request)};
  answer(response, replay_dead_letters(databases_named_in(request), options));
}

// It waits even if this server is closing, since the reload itself may have moved the endpoint.
void Calls::reload(const Request& /*request*/, Response& response) {
  if (const auto refusal = future_of<std::optional<std::string>>(daemon_.reload).get()) {
    throw RefusedCall(409, *refusal);
  }
  answer(response, {.json = R"({"reloaded":true})"});
}

void Calls::send(const Request& request, Response& response) {
  const Piece piece = piece_in(request);
  const auto load = [&](const PieceOutcome::Caller& caller) { daemon_.load(piece, caller); };
  answer(response, reply_for(future_of<PieceOutcome>(load).get()));
}

void Calls::purge(const Request& request, Response& response) {
  const auto databases = databases_named_in(request);
  answer(response, is_dry_run(request) ? preview_purge(databases) : purge_databases(databases, closing_));
}

}  // namespace spillway
