#include <fmt/core.h>

#include <csignal>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/format.hpp"
#include "config/load.hpp"
#include "upstream/servers.hpp"
#include "upstream/write_api.hpp"

namespace spillway::cli {
namespace {

// The cap is checked before each write, and a reused file may be longer than what it holds.
std::uint64_t most_disk(const DatabaseConfig& database, std::uint64_t largest_write) {
  const SpoolConfig& spool = database.spool;
  return database.dead_letter_bytes +
         (spool.on_disk ? spool.max_bytes + spool.segment_bytes() + largest_write : 0);
}

std::uint64_t most_disk(const Config& config) {
  std::uint64_t largest_write = 4_MiB;
  for (const ListenerConfig& listener : config.listeners) {
    const bool http = listener.listen.transport == Transport::http;
    largest_write = std::max<std::uint64_t>(
        largest_write, http ? listener.max_request_bytes() : listener.rules.max_line_bytes);
  }
  std::uint64_t bytes = 0;
  for (const DatabaseConfig& database : config.databases) bytes += most_disk(database, largest_write);
  for (const DatabaseConfig& database : config.database_template) {
    bytes += config.max_databases * most_disk(database, largest_write);
  }
  return bytes;
}

struct Finding {
  bool good = true;
  std::string text;
};

Answer write_nothing(const DatabaseConfig& database) {
  Loop loop;
  Answer answer;
  Servers(loop, loop)
      .find(database.connection)
      ->write({.database = std::make_shared<DatabaseConfig>(database), .on_answer = [&](Answer given) {
                 answer = std::move(given);
                 loop.stop();
               }});
  loop.run();
  return answer;
}

// A write without lines passes through the same checks as any other, as far as the server makes them.
Finding try_empty_write(DatabaseConfig database, const ServerUrl& node) {
  database.connection.urls = {node};
  database.write.timeout = std::min<Millis>(database.write.timeout, 10s);
  database.write.gzip = Gzip::never;
  const bool will_create = will_create_database(database);
  database.create_database = false;  // A check changes nothing.
  const Answer answer = write_nothing(database);
  if (will_create && says_database_is_missing(answer)) {
    return {true, "reachable. Not verified: that the database, which is missing, may be created"};
  }
  const bool is_page = trim(answer.message).starts_with('<');
  const bool minds_only_emptiness =
      !is_page && (answer.message.contains("empty") || answer.message.contains("requires points"));
  const Api api = database.connection.api;
  if (answer.outcome == Outcome::written || (answer.status == 400 && minds_only_emptiness)) {
    const char* unverified = api == Api::v1 || api == Api::v2
                                 ? "the retention policy and field types"
                                 : "the database, which the first write makes, and field types";
    return {true, fmt::format("reachable, and a write is allowed. Not verified: {}", unverified)};
  }
  if (answer.status == 400 && !is_page && !answer.may_pass() && answer.outcome != Outcome::misconfigured) {
    return {true, fmt::format("reachable. Not verified: all else, because it refuses an empty write ({})",
                              describe(answer))};
  }
  const bool is_setup = !answer.may_pass();
  return {false, fmt::format("FAILED: {}. {}", describe(answer), is_setup ? advice(answer, database) : "")};
}

bool try_databases(const Config& config) {
  std::signal(SIGPIPE, SIG_IGN);
  bool all_good = true;
  for (const DatabaseConfig& database : config.databases) {
    for (const ServerUrl& node : database.connection.urls) {
      const auto [good, text] = try_empty_write(database, node);
      fmt::print("# {}\n", printable(fmt::format("{} at {}: {}", database.name, node.text(), text)));
      all_good = all_good && good;
    }
  }
  if (!config.database_template.empty()) {
    fmt::print("# \"*\": not verified, because requests name its databases\n");
  }
  return all_good;
}

}  // namespace

int check(const Options& options) {
  const Config config = parse_config(find_config(options.config));
  fmt::print("{}\n\n# The configuration is valid. It can use at most about {} of disk.\n", config.in_effect,
             rounded_size(most_disk(config)));
  if (!options.connect) return 0;
  return try_databases(config) ? 0 : 1;
}

}  // namespace spillway::cli
