#pragma once

#include <cstdint>
#include <optional>

namespace spillway::test::chaos {

/// What one `/stats` reply says about a database. All but the last start at zero with each life.
struct Counters {
  std::int64_t recovered = 0;
  std::int64_t received = 0;
  std::int64_t delivered = 0;
  std::int64_t pending = 0;
  std::int64_t rejected = 0;
  std::int64_t expired = 0;
  std::int64_t lifetime_delivered = 0;
};

enum class Ending { killed, stopped };

/// The server's record of one database, as bounds on what the daemon's counters may say.
/// It counts distinct lines within each life of the daemon, since a life may repeat the lines of the last.
class Account {
 public:
  void add_offered(std::int64_t lines) { life_.offered += lines; }
  void add_stored(bool for_the_first_time);
  void add_refused() { ++life_.refused; }
  void observe(const Counters& counters) { life_.latest = counters; }
  void end_life(Ending ending);

  /// These three hold for the latest counters.
  std::int64_t most_delivered() const { return life_.stored + inherited(); }
  std::int64_t most_rejected() const { return life_.refused; }
  std::int64_t most_lifetime_delivered() const { return ever_stored_; }

  /// Over the lives that have ended: what the counters called expired, and what may have expired after a
  /// life's last reply.
  std::int64_t expired() const { return expired_; }
  std::int64_t expired_unobserved() const { return expired_unobserved_; }

 private:
  struct Life {
    std::int64_t offered = 0;  ///< By senders, to the daemon.
    std::int64_t stored = 0;
    std::int64_t refused = 0;
    std::optional<Counters> latest;
  };

  std::int64_t inherited() const;

  Life life_;
  std::int64_t ever_stored_ = 0;
  /// Stored but not yet counted at a clean stop. A later life may count these without sending them again.
  std::int64_t uncounted_ = 0;
  /// The most that the last life can have left in the spool.
  std::int64_t left_ = 0;
  std::int64_t expired_ = 0;
  std::int64_t expired_unobserved_ = 0;
};

}  // namespace spillway::test::chaos
