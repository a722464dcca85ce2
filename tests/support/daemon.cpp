#include "support/daemon.hpp"

#include <spdlog/fmt/fmt.h>

#include <csignal>
#include <stdexcept>

#include "support/text.hpp"

namespace spillway::test {
namespace {

constexpr std::string_view config_file = "spillway.yaml";

void check_for_sanitizer_report(const std::string& errors) {
  if (errors.contains("Sanitizer") || errors.contains("runtime error:")) {
    throw std::runtime_error("a sanitizer reported:\n" + errors);
  }
}

// Each name is a number, or an object of numbers.
std::int64_t sum(const Json& counters, std::initializer_list<const char*> names) {
  std::int64_t total = 0;
  for (const char* name : names) {
    for (const Json& part : counters[name].items()) total += part.number();
  }
  return total;
}

// In a JSON log the message ends with a quote.
bool says_ready(const std::string& log) {
  return log.contains(" ready\n") || log.contains("ready\"");
}

std::string admin_address_in(const std::string& log) {
  constexpr std::string_view label = "admin endpoint on ";
  const std::size_t start = log.find(label) + label.size();
  return log.substr(start, log.find_first_of("\"\n", start) - start);
}

}  // namespace

std::string Relay::yaml() const {
  return fmt::format(R"(listeners:
  - {{listen: "{}", {}}}
connections:
  main: {{url: "{}", {}}}
defaults: {{flush_interval_ms: 20, base_retry_delay_ms: 5, max_retry_delay_ms: 50}}
databases:
  metrics: {{connection: main, {}}}
{}
)",
                     listen, listener, url, connection, database, top_level);
}

Finished run_spillway(Command arguments, const ProcessOptions& options) {
  arguments.insert(arguments.begin(), spillway_binary());
  Finished finished = run(arguments, options);
  check_for_sanitizer_report(finished.errors);
  return finished;
}

void check_sums(const Json& stats) {
  for (const Json& listener : stats["listeners"].items()) {
    if (sum(listener, {"lines_received"}) != sum(listener, {"lines_routed", "lines_skipped"})) {
      throw std::runtime_error("a listener's counters do not add up: " + listener.dump());
    }
  }
  for (const Json& database : stats["databases"].items()) {
    if (sum(database, {"lines_recovered", "lines_replayed", "lines_received"}) !=
        sum(database, {"lines_delivered", "lines_pending", "lines_skipped"})) {
      throw std::runtime_error("a database's counters do not add up: " + database.dump());
    }
  }
}

Daemon::Daemon(NotStarted, const std::string& yaml, ProcessOptions options) : options_(std::move(options)) {
  options_.environment.insert(
      {{"DIR", directory_.path()}, {"STATE_DIRECTORY", path("state")}, {"ADMIN", admin_port_.authority()}});
  configure(yaml);
}

Daemon::~Daemon() noexcept(false) {
  if (std::uncaught_exceptions() == exceptions_at_birth_) {
    if (!exit_checked_) stop();
  } else if (process_) {
    fmt::print(stderr, "The daemon's log:\n{}", log());
  }
}

void Daemon::start() {
  process_.emplace(Command{spillway_binary(), "--config", path(config_file)}, options_);
  wait_until("the daemon to be ready", [this] {
    if (!process_->running()) throw std::runtime_error("the daemon did not start:\n" + log());
    return says_ready(log());
  });
  exit_checked_ = false;
  admin_address_ = admin_address_in(log());
}

void Daemon::stop(int expected_exit_code) {
  process_->signal(SIGTERM);
  wait_for_exit(expected_exit_code);
}

void Daemon::wait_for_exit(int expected_exit_code) {
  exit_checked_ = true;
  const int exit_code = process_->wait();
  check_for_sanitizer_report(log());
  if (exit_code != expected_exit_code) {
    throw std::runtime_error(
        fmt::format("the daemon exited with {}, not {}:\n{}", exit_code, expected_exit_code, log()));
  }
}

void Daemon::kill() {
  process_->signal(SIGKILL);
  wait_for_exit(128 + SIGKILL);
}

void Daemon::configure(const std::string& yaml) const {
  const bool has_admin = ("\n" + yaml).contains("\nadmin:");
  write_file(path(config_file), has_admin ? yaml : yaml + "\nadmin: {listen: \"${ADMIN}\"}\n");
}

bool Daemon::reload(const std::string& yaml) {
  const Json before = stats()["reload"];
  const auto grew = [&](const char* counter) {
    return stats()["reload"][counter].number() > before[counter].number();
  };
  configure(yaml);
  process_->signal(SIGHUP);
  wait_until("the reload", [&] { return grew("succeeded") || grew("failed"); });
  return grew("succeeded");
}

Finished Daemon::command(Command arguments) const {
  arguments.insert(arguments.end(), {"--config", path(config_file)});
  return run_spillway(std::move(arguments), options_);
}

Process Daemon::start_command(Command arguments, ProcessOptions options) const {
  arguments.insert(arguments.begin(), spillway_binary());
  arguments.insert(arguments.end(), {"--config", path(config_file)});
  options.environment = options_.environment;
  return Process(arguments, options);
}

void Daemon::wait_for_log(const std::string& text) const {
  wait_until("the log to say: " + text, [&] { return log().contains(text); });
}

std::string Daemon::address(std::size_t listener) const {
  return stats()["listeners"].items().at(listener)["listen"].text();
}

Response Daemon::admin(const std::string& method, const std::string& target, const Headers& headers) const {
  return http_call(method, admin_address_, target, {}, headers);
}

Json Daemon::stats() const {
  const Response response = admin("GET", "/stats");
  if (response.status != 200) throw std::runtime_error("/stats failed: " + response.body);
  Json reply(response.body);
  check_sums(reply);
  return reply;
}

std::int64_t Daemon::listener(const std::string& counter, std::size_t index) const {
  return stats()["listeners"].items().at(index)[counter].number();
}

std::int64_t Daemon::database(const std::string& counter, const std::string& name) const {
  return stats()["databases"][name][counter].number();
}

void Daemon::wait_for_listener(const std::string& counter, std::int64_t value, std::size_t index) const {
  wait_for_stat(fmt::format("listeners/{}/{}", index, counter), std::to_string(value));
}

void Daemon::wait_for_database(const std::string& counter, std::int64_t value,
                               const std::string& name) const {
  wait_for_stat(fmt::format("databases/{}/{}", name, counter), std::to_string(value));
}

void Daemon::wait_for_state(const std::string& state, const std::string& name) const {
  wait_for_stat(fmt::format("databases/{}/state", name), fmt::format("\"{}\"", state));
}

void Daemon::wait_for_stat(const std::string& path, const std::string& json) const {
  Json latest = stats();
  try {
    wait_until(fmt::format("{} to be {}", path, json), [&] {
      latest = stats();
      return latest.has(path) && latest[path].dump() == json;
    });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}; the last /stats was {}", error.what(), latest.dump()));
  }
}

}  // namespace spillway::test
