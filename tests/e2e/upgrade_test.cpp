#include <filesystem>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// A daemon on a copy of a state directory that spillway 0.1.0 left at a clean stop. That holds:
///  - for `metrics`, 4,520 numbered lines in two segments, of which 40 were delivered, and 3 dead letters;
///  - for the template database `team a`, with the retention policy `week`, 10 lines from number 10,001.
struct Upgraded {
  Upgraded() {
    std::filesystem::copy(SPILLWAY_FIXTURES "/state-0.1.0", daemon.path("state"),
                          std::filesystem::copy_options::recursive);
  }

  Lines sent_to(const std::string& query) const {
    std::string text;
    for (const Request& request : upstream.requests()) {
      if (request.target.contains(query)) text += request.body;
    }
    return split_lines(text);
  }

  FakeUpstream upstream;
  Daemon daemon{Daemon::NotStarted{},
                Relay{.url = upstream.url(), .top_level = R"(  "*": {connection: main})"}.yaml()};
};

TEST_CASE_FIXTURE(Upgraded, "the state of release 0.1.0 is delivered and replayed exactly") {
  CHECK(split_lines(daemon.command({"spool", "metrics", "--dump"}).output) == numbered_lines(4480, 41));

  daemon.start();
  daemon.wait_for_database("lines_delivered", 4480);
  upstream.wait_for_lines(4490);
  CHECK(daemon.database("lines_recovered") == 4480);
  CHECK(sent_to("db=metrics") == numbered_lines(4480, 41));
  CHECK(sent_to("db=team%20a") == numbered_lines(10, 10'001));
  CHECK(sent_to("rp=week") == numbered_lines(10, 10'001));

  CHECK(daemon.database("dead_letters/lines") == 3);
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  daemon.wait_for_database("lines_delivered", 4483);
  CHECK(upstream.requests().back().body ==
        "clash v=\"one\" 1\nclash v=\"two\nlines\" 2\nclash v=\"drei °\" 3\n");
  CHECK(daemon.database("dead_letters/lines") == 0);
}

}  // namespace
}  // namespace spillway::test
