#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "chaos/dice.hpp"
#include "chaos/judge.hpp"
#include "support/json.hpp"
#include "support/socket.hpp"

namespace spillway::test::chaos {

/// Every source's sender, for one life of the daemon. It must outlast that life: closing a stream would
/// turn the half line in it into a whole one.
///
/// An HTTP sender knows from the status that its lines were spooled. A socket says nothing, but a line is
/// in a database's `lines_received` only once it is in the spool. That counter, less all that HTTP senders
/// have offered to the database, is the least number of the socket's lines that were spooled.
class Traffic {
 public:
  /// `stats` gives the addresses. The second judge hears only of the paired database.
  Traffic(const Json& stats, Judge& judge, Judge& second_judge, Dice& dice);
  /// Hands the sockets' evidence to the judge.
  ~Traffic();

  void observe(const Json& stats);
  /// Starts no more writes, and does not wait for those under way.
  void stop();

 private:
  struct Channel {
    Socket socket;
    Stretch sent;
    std::int64_t spooled = 0;
  };

  void write_to_socket(const std::stop_token& stop, Channel& channel, Dice dice);
  void post(const std::stop_token& stop, std::size_t source, Dice dice);

  Judge& judge_;
  Judge& second_judge_;
  std::string http_address_;
  std::vector<Channel> channels_;
  std::array<std::atomic<std::int64_t>, sources.size()> posted_{};
  std::vector<std::jthread> senders_;
};

}  // namespace spillway::test::chaos
