#pragma once

#include "database/registry.hpp"
#include "protocol/line.hpp"

namespace spillway {

// Carries invalid lines from sockets, whose senders cannot be told of them, to the dead letters. A worker
// saves one batch while the next gathers. A line that finds that batch full is not kept.
class InvalidLines {
 public:
  InvalidLines(Loop& loop, Executor& workers);

  void keep(const DatabaseLease& database, const BadLine& line);

  // For a stop: from now on, batches do not wait to grow.
  void hurry();
  bool are_saved() const { return gathering_.empty() && !is_saving_; }

 private:
  struct Entry {
    std::string_view cause;
    std::size_t column = 0;
    std::size_t length = 0;
  };
  // The lines for one database.
  struct Pile {
    DatabaseLease database;
    std::vector<Entry> entries;
    std::string text;  // The lines, with nothing between them.
  };

  static void save(const Pile& pile);
  void schedule();
  void hand_over();

  Loop& loop_;
  Executor& workers_;
  Timer due_;
  Millis gathering_time_ = 250ms;  // Each batch costs a sync.
  std::vector<Pile> gathering_;
  std::size_t gathered_bytes_ = 0;
  bool is_saving_ = false;
};

}  // namespace spillway
