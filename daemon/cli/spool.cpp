#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/format.hpp"
#include "config/load.hpp"
#include "spool/batch.hpp"
#include "spool/dead_letters.hpp"
#include "spool/state_directory.hpp"

namespace spillway::cli {
namespace {

void dump_waiting_lines(Storage& storage) {
  const Recovered spool = recover(storage);
  LogCursor cursor(storage, [&](LineNumber line) { return segment_from(spool.segments, line); });
  std::uint64_t missing = 0;
  BatchText batch{.end = spool.position.committed};
  while (batch.end < spool.position.tail) {
    const LineNumber from = batch.end;
    read_batch(cursor, from, spool.position.tail, {.max_lines = 1'000'000, .max_bytes = 4_MiB}, batch);
    missing += batch.first - from;
    print_raw(batch.text.view());
  }
  if (missing > 0) {
    fmt::print(stderr, "left out {}: damaged, or delivered meanwhile\n", counted(missing, "line"));
  }
}

Row summary(const StateDirectory& state, const std::string& database) {
  const Recovered spool = recover(*disk_storage(state.spool_of(database)));
  std::uint64_t bytes = 0;
  for (const Segment& segment : spool.segments) bytes += segment.bytes;
  const DeadLetters::Counts dead = DeadLetters(disk_storage(state.dead_letters_of(database))).counts();
  return {database,
          std::to_string(spool.position.tail - spool.position.committed),
          rounded_size(bytes),
          describe(dead),
          state.spool_of(database),
          dead.lines + dead.unsure + dead.invalid > 0 ? state.dead_letters_of(database) : ""};
}

// All of them if `wanted` is empty.
std::vector<std::string> databases_on_disk(const StateDirectory& state, const std::string& wanted) {
  std::vector<std::string> databases = state.databases();
  std::erase_if(databases, [&](const std::string& name) {
    return !wanted.empty() && name != wanted && state.owner_of(name).replica_of != wanted;
  });
  return databases;
}

}  // namespace

int spool(const Options& options) {
  const std::filesystem::path root = parse_whereabouts(find_config(options.config)).state_directory;
  const StateDirectory state(root);
  const std::vector<std::string> databases = databases_on_disk(state, options.database);
  if (databases.empty() && !options.database.empty()) {
    throw std::runtime_error(
        fmt::format("{} holds nothing for a database named \"{}\"", root.native(), options.database));
  }

  if (options.dump) {
    for (const std::string& database : databases) dump_waiting_lines(*disk_storage(state.spool_of(database)));
  } else if (options.dead) {
    for (const std::string& database : databases) {
      DeadLetters letters(disk_storage(state.dead_letters_of(database)));
      for (const std::string& file : letters.close_files()) print_raw(letters.read(file));
    }
  } else if (databases.empty()) {
    fmt::print("{} holds no spool\n", root.native());
  } else {
    std::vector<Row> rows{{"DATABASE", "WAITING", "SIZE", "DEAD LETTERS", "SPOOL", "DEAD LETTERS IN"}};
    for (const std::string& database : databases) rows.push_back(summary(state, database));
    print_table(rows);
  }
  return 0;
}

}  // namespace spillway::cli
