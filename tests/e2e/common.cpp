#include "e2e/common.hpp"

#include <iterator>
#include <random>
#include <unordered_set>

namespace spillway::test {

void enqueue(const Daemon& daemon, const Lines& lines) {
  const auto before = daemon.database("lines_received");
  daemon.send(join_lines(lines));
  daemon.wait_for_database("lines_received", before + std::ssize(lines));
}

void drain(const Daemon& daemon) {
  daemon.wait_for_database("lines_pending", 0);
}

void wait_until_full(const Daemon& daemon) {
  wait_until("a full queue", [&] { return daemon.stats()["databases/metrics/spool_full"].dump() == "true"; });
}

Script refusing(const std::string& part, const Answer& refusal) {
  return [=](const Request& request) { return request.body.contains(part) ? refusal : Answer{}; };
}

std::vector<Json> dead_letters(const Daemon& daemon) {
  std::vector<Json> records;
  for (const auto& file : files_in(daemon.path("state/dead/metrics"), ".jsonl")) {
    for (const std::string& record : split_lines(read_file(file))) records.emplace_back(record);
  }
  return records;
}

Lines dead_lines(const Daemon& daemon) {
  Lines lines;
  for (const Json& record : dead_letters(daemon)) lines.push_back(record["line"].text());
  return lines;
}

Lines without_repeats(const Lines& lines) {
  std::unordered_set<std::string_view> seen;
  Lines firsts;
  for (const std::string& line : lines) {
    if (seen.insert(line).second) firsts.push_back(line);
  }
  return firsts;
}

ProcessOptions on_small_disk(const std::string& script) {
  return {
      .wrapper = after_private_mounts(
          "mkdir $STATE_DIRECTORY; mount -t tmpfs -o size=2m,mode=700 tmpfs $STATE_DIRECTORY\n" + script)};
}

Lines wide_lines(std::size_t count) {
  std::minstd_rand random(1);
  Lines lines = numbered_lines(count);
  for (std::string& line : lines) {
    std::string padding(1000, ' ');
    for (char& c : padding) c = static_cast<char>((random() % 2 == 0 ? 'a' : 'A') + random() % 26);
    line.insert(1, ",pad=" + padding);
  }
  return lines;
}

ProcessOptions activated_by(const Socket& socket) {
  return {.wrapper = after_shell("export LISTEN_PID=$$ LISTEN_FDS=1"),
          .passed_descriptor = socket.descriptor()};
}

std::string line_of_size(std::size_t size) {
  std::string line = "long s=\"\" 1";
  return line.insert(line.find('"') + 1, size - line.size(), 'x');
}

}  // namespace spillway::test

doctest::String doctest::StringMaker<spillway::test::Lines>::convert(const spillway::test::Lines& lines) {
  return fmt::format("{} lines: {:.400}", lines.size(), spillway::test::join_lines(lines)).c_str();
}
