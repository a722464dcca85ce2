#pragma once

#include <functional>
#include <memory>

#include "admin/snapshot.hpp"
#include "config/config.hpp"
#include "ingest/send/piece.hpp"

namespace spillway {

class Database;
class Watchers;

// Answers /stats and the other calls of the admin endpoint, on threads of its own.
class AdminServer {
 public:
  // Hears the cause if the file was refused.
  using ReloadCaller = std::function<void(const std::optional<std::string>&)>;

  // Called on those threads.
  struct Daemon {
    std::function<Snapshot()> snapshot;
    std::function<std::vector<std::shared_ptr<Database>>()> databases;
    std::function<void(const ReloadCaller&)> reload;
    std::function<void(const Piece&, const PieceOutcome::Caller&)> load;
    std::function<bool()> is_ready;
    std::function<std::string_view()> stuck_loop;  // Its name. Empty if all of them turn.
    std::function<std::vector<EditRule>()> edits;
    Watchers* watchers = nullptr;
  };

  // Binds, or throws. Requests are answered from start() on.
  AdminServer(const Address& listen, Daemon daemon);
  ~AdminServer();

  void set_token(Secret token);
  void start();
  // Takes no new calls. Until those under way have ended, which a slow client can put off, destroying it
  // blocks.
  void stop();
  bool has_ended() const;
  // With the port that was picked.
  const Address& address() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace spillway
