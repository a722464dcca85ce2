#include <filesystem>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

std::size_t open_files_below(Daemon& daemon, const std::string& directory) {
  std::size_t count = 0;
  for (const auto& descriptor : fs::directory_iterator(daemon.process().proc_path("fd"))) {
    std::error_code closed_meanwhile;
    count += fs::read_symlink(descriptor, closed_meanwhile).native().starts_with(directory) ? 1 : 0;
  }
  return count;
}

TEST_CASE("lines that come after the state directory was removed all arrive") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(1000));
  drain(daemon);
  wait_until("the state directory to go", [&] {
    std::error_code written_meanwhile;
    fs::remove_all(daemon.path("state"), written_meanwhile);
    return !written_meanwhile;
  });

  enqueue(daemon, numbered_lines(40'000, 1001));
  drain(daemon);
  CHECK(daemon.database("lines_delivered") == 41'000);
  CHECK(without_repeats(upstream.lines()).size() == 41'000);
}

TEST_CASE("lines whose files were removed count as corrupt, and later ones arrive") {
  FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .database = no_timer});
  enqueue(daemon, numbered_lines(100));
  fs::remove_all(daemon.path("state/spool/metrics"));
  enqueue(daemon, numbered_lines(10, 101));

  daemon.admin("POST", "/flush");
  drain(daemon);
  CHECK(upstream.lines() == numbered_lines(10, 101));
  CHECK(daemon.database("lines_skipped/corrupt") == 100);
}

TEST_CASE("an idle database has no file open") {
  FakeUpstream upstream;
  upstream.answer_with(
      refusing("bad", {.status = 400, .body = R"({"error":"unable to parse 'bad v=1 1': no"})"}));
  Daemon daemon({.url = upstream.url()});
  enqueue(daemon, {"good v=1 1", "bad v=1 1"});
  drain(daemon);
  wait_until("the files to be closed", [&] {
    return open_files_below(daemon, daemon.path("state/spool")) == 0 &&
           open_files_below(daemon, daemon.path("state/dead")) == 0;
  });
}

}  // namespace
}  // namespace spillway::test
