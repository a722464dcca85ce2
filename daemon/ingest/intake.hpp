#pragma once

#include "ingest/listener.hpp"

namespace spillway {

// Takes a socket listener's lines to their inlets.
class Intake final : public LineSink {
 public:
  explicit Intake(Listener& listener);

  // Lines come between begin() and end(). Those of a datagram stay together, and are shed if the sender
  // cannot wait for room.
  enum class Input { stream, datagram, datagram_or_shed };
  void begin(Input input);
  void take(const Line& line) override;
  void skip(const BadLine& line) override { listener_.meter().count_bad(line); }
  // Adds the databases that the lines went to to a sender's `footprint`.
  void end(Targets& footprint);

  // Whether a sender must not be read. It waits for the databases that it has written to, so that a full one
  // does not hold up those who never use it.
  bool must_wait(const Targets& footprint, bool stopping) const;
  // How much to read at once, so as not to overshoot a small queue by much.
  std::size_t room() const;

  // Puts the lines in their spools, and only then shows them in the counters. It happens by itself once the
  // loop has read all that is ready.
  void commit();

 private:
  struct Outlet {
    Inlet* inlet = nullptr;
    bool shedding = false;
    std::uint64_t shed = 0;
  };

  Outlet& outlet_for(Inlet* inlet);
  Outlet& open_outlet(Inlet* inlet);

  Listener& listener_;
  Input input_ = Input::stream;
  std::vector<Outlet> outlets_;  // Used since begin().
  std::string shed_sample_;
  std::uint64_t filtered_ = 0;
  Targets uncommitted_;
  Timer commit_;
};

}  // namespace spillway
