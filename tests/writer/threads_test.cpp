#include "net/threads.hpp"
#include "writer/rig.hpp"

namespace spillway::test {
namespace {

// Takes every line, and checks that their numbers only grow.
class OrderlyServer final : public Upstream {
 public:
  explicit OrderlyServer(Loop& loop) : loop_(loop) {}

  Cancel write(Upload upload) override {
    for (const std::string_view line : split_lines(upload.lines)) {
      in_order = in_order && line > last_;
      last_ = line;
      ++lines;
    }
    loop_.post([on_answer = upload.on_answer] { on_answer(written); });
    return [] {};
  }

  std::uint64_t lines = 0;
  bool in_order = true;

 private:
  Loop& loop_;
  std::string last_;
};

TEST_CASE("appending, writing, syncing and reading the counters at once keeps the order and the sum") {
  constexpr LineNumber lines = 9000;
  DatabaseConfig config{.name = "db", .flush = {.batch_size = 1}, .spool = {.max_bytes = 8_KiB}};
  SUBCASE("blocking") {}
  SUBCASE("dropping the oldest") {
    config.spool.drop_oldest = true;
  }
  config.max_in_flight = 1;
  Reporter reporter(100, 1h);
  Threads threads;
  const auto queue = std::make_shared<Queue>(config, memory_storage(), reporter);
  auto server = std::make_shared<OrderlyServer>(threads.sender);
  const auto settings = std::make_shared<DatabaseConfig>(config);
  const auto sender = std::make_shared<Sender>(
      settings,
      Sender::Dependencies{queue, std::make_shared<DeadLetters>(memory_storage()),
                           std::make_shared<BufferPool>(), threads.sender, threads.reads, threads.reads,
                           [&](auto&) { return server; }, std::bind_front(&Loop::post_at, &threads.sender)},
      Random(1));
  queue->connect({.lines_need_attention = [&] { threads.sender.post([&] { sender->look_at_queue(); }); }});
  sender->configure(settings);

  const std::jthread appending([&] {
    for (LineNumber line = 0; line < lines;) {
      while (queue->is_full()) std::this_thread::yield();
      RecordBuffer records;
      for (int count = 0; count < 9; ++count) records.add_line(line_numbered(line++));
      Queue::Append append(*queue);
      append.write(records);
      append.publish();
    }
  });
  for (DatabaseStats stats; stats.lines_received < lines || stats.lines_pending > 0;
       std::this_thread::yield()) {
    queue->log().sync();
    stats = sender->stats();
    CHECK(stats.lines_received ==
          stats.lines_delivered + stats.lines_pending + stats.lines_skipped[Reason::expired]);
  }
  threads.stop();
  CHECK(server->in_order);
  CHECK(server->lines == sender->stats().lines_delivered);
  CHECK((config.spool.drop_oldest || server->lines == lines));
}

}  // namespace
}  // namespace spillway::test
