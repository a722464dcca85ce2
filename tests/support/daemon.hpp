#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "support/http.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/socket.hpp"

namespace spillway::test {

/// The usual configuration: one listener, the connection `main` and the database `metrics`, with timers
/// short enough for tests. The next three are added keys in flow style: "batch_size: 3, spool: false".
struct Relay {
  std::string url;
  std::string listen = "tcp://127.0.0.1:0";
  std::string listener;
  std::string connection;
  std::string database;
  std::string top_level;  ///< Whole lines of YAML.

  std::string yaml() const;
};

/// Runs one command of the real binary to its end. Throws on a sanitizer's report.
Finished run_spillway(Command arguments, const ProcessOptions& options = {});

/// Throws unless the counters of every listener and database in a `/stats` reply add up.
void check_sums(const Json& stats);

/// The real binary, with a directory for its configuration and state that outlasts restarts.
/// The YAML may use `${DIR}` for that directory. Unless it has an `admin` key, it gets one on `${ADMIN}`,
/// a reserved address that the commands can find.
class Daemon {
 public:
  struct NotStarted {};

  Daemon(NotStarted, const std::string& yaml, ProcessOptions options = {});
  // A template, or g++ would also match it against `{.url = ...}`.
  explicit Daemon(const std::convertible_to<std::string> auto& yaml, ProcessOptions options = {})
      : Daemon(NotStarted{}, yaml, std::move(options)) {
    start();
  }
  explicit Daemon(const Relay& relay, ProcessOptions options = {})
      : Daemon(relay.yaml(), std::move(options)) {}
  /// Does `stop()`, so that no test overlooks a crash. Prints the log if an exception is under way.
  ~Daemon() noexcept(false);

  /// Returns when it is ready.
  void start();
  /// Sends SIGTERM, then does `wait_for_exit`.
  void stop(int expected_exit_code = 0);
  /// Throws on any other exit code, and on a sanitizer's report.
  void wait_for_exit(int expected_exit_code = 0);
  void kill();
  /// Replaces the configuration file.
  void configure(const std::string& yaml) const;
  /// Configures, sends SIGHUP, and returns whether the daemon took the file.
  bool reload(const std::string& yaml);
  /// Runs `spillway ARGUMENTS --config FILE`. With no arguments that is a start, which must fail.
  Finished command(Command arguments = {}) const;
  /// The same, without waiting for its end. The environment is the daemon's.
  Process start_command(Command arguments, ProcessOptions options = {}) const;

  /// The process and its log are those of the latest start.
  Process& process() { return *process_; }
  std::string log() const { return process_->errors(); }
  void wait_for_log(const std::string& text) const;
  /// Below `${DIR}`, where "state" is the state directory.
  std::string path(std::string_view name) const { return directory_ / name; }

  /// A listener's address, with the port that it got.
  std::string address(std::size_t listener = 0) const;
  Socket connect(std::size_t listener = 0) const { return Socket::connect(address(listener)); }
  void send(std::string_view data, std::size_t listener = 0) const { connect(listener).send(data); }

  const std::string& admin_address() const { return admin_address_; }
  Response admin(const std::string& method, const std::string& target, const Headers& headers = {}) const;

  /// Every reply goes through `check_sums`.
  Json stats() const;
  /// One counter, such as "lines_skipped/invalid".
  std::int64_t listener(const std::string& counter, std::size_t index = 0) const;
  std::int64_t database(const std::string& counter, const std::string& name = "metrics") const;
  /// Each waits until the counter has exactly that value.
  void wait_for_listener(const std::string& counter, std::int64_t value, std::size_t index = 0) const;
  void wait_for_database(const std::string& counter, std::int64_t value,
                         const std::string& name = "metrics") const;
  void wait_for_state(const std::string& state, const std::string& name = "metrics") const;

 private:
  void wait_for_stat(const std::string& path, const std::string& json) const;

  TempDirectory directory_;
  Socket admin_port_ = Socket::bind("tcp://127.0.0.1:0");
  ProcessOptions options_;
  std::optional<Process> process_;
  bool exit_checked_ = true;
  std::string admin_address_;
  int exceptions_at_birth_ = std::uncaught_exceptions();
};

}  // namespace spillway::test
