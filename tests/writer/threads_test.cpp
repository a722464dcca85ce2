#include <thread>

#include "queue/syncer.hpp"
#include "writer/rig.hpp"

namespace spillway::test {
namespace {

// Takes every line, and checks that their numbers only grow.
class OrderlyServer final : public Upstream {
 public:
  Answer write(std::string_view body, const DatabaseConfig& /*database*/) override {
    for (const std::string_view line : split_lines(body)) {
      in_order = in_order && line > last_;
      last_ = line;
      ++lines;
    }
    return written;
  }
  void rest() override {}
  void set_last_moment(Instant /*moment*/) override {}

  std::uint64_t lines = 0;
  bool in_order = true;

 private:
  std::string last_;
};

TEST_CASE("appending, writing, syncing and reading the counters at once keeps the order and the sum") {
  constexpr LineNumber lines = 9000;
  DatabaseConfig config{.name = "db", .flush = {.batch_size = 1}, .spool = {.max_bytes = 8_KiB}};
  SUBCASE("blocking") {}
  SUBCASE("dropping the oldest") {
    config.spool.drop_oldest = true;
  }
  Reporter reporter(100, 1h);
  Syncer syncer(1ms);
  Queue queue(config, memory_storage(), reporter, {.log_changed = [&] { syncer.note_change(); }});
  OrderlyServer server;
  DeadLetters dead_letters(memory_storage());
  BatchWriter writer(std::make_shared<DatabaseConfig>(config), {queue, server, dead_letters}, Random(1));
  {
    const std::jthread syncing([&](const std::stop_token& stop) { syncer.run(queue.log(), "db", stop); });
    const std::jthread writing([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::holds_alternative<Send>(writer.next()) ? writer.attempt() : writer.rest();
      }
    });
    const std::jthread appending([&] {
      RecordBuffer records;
      for (LineNumber line = 0; line < lines;) {
        while (queue.is_full()) std::this_thread::yield();
        for (int count = 0; count < 9; ++count) records.add_line(line_numbered(line++));
        Queue::Append append(queue);
        append.write(records, WallClock::now());
        append.publish();
        records.clear();
      }
    });
    for (DatabaseStats stats; stats.lines_received < lines || stats.lines_pending > 0;
         std::this_thread::yield()) {
      stats = writer.stats();
      CHECK(stats.lines_received ==
            stats.lines_delivered + stats.lines_pending + stats.lines_skipped[Reason::expired]);
    }
  }
  CHECK(server.in_order);
  CHECK(server.lines == writer.stats().lines_delivered);
  CHECK((config.spool.drop_oldest || server.lines == lines));
}

}  // namespace
}  // namespace spillway::test
