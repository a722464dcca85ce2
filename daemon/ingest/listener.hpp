#pragma once

#include "ingest/memory_budget.hpp"
#include "ingest/meter.hpp"
#include "ingest/router.hpp"
#include "ingest/sockets.hpp"
#include "protocol/line_checker.hpp"

namespace spillway {

// What all listeners share.
struct Commons {
  Loop& loop;
  Reporter& reporter;
  Catalog& catalog;
  Stamper stamper;
  MemoryBudget budget;
  ByteBuffer read_buffer;
  std::size_t connections = 0;
  std::size_t descriptor_limit = 0;

  // Senders must not use up the descriptors that the spools, the writers and /stats need.
  std::size_t max_connections() const {
    const std::size_t reserved = 32 + 8 * catalog.size();
    return std::max(descriptor_limit - std::min(descriptor_limit, reserved), descriptor_limit / 8);
  }
};

// One bound socket and all who send to it.
class Listener {
 public:
  Listener(Commons& commons, BoundSocket socket, const ListenerConfig& config);
  Listener(const Listener&) = delete;
  virtual ~Listener() = default;

  // Comes before the loop next runs, and again at each reload.
  void configure(const ListenerConfig& config, Router router);

  // Some database has room again.
  virtual void resume() {}

  // Takes no new senders, and reads what has been sent, until the deadline at most.
  virtual void stop(Instant deadline) = 0;
  virtual bool is_reading() const = 0;
  // After that, callers may still wait to hear what became of their lines.
  virtual void answer_callers() {}
  virtual bool has_callers() const { return false; }

  Commons& commons() const { return commons_; }
  const ListenerConfig& config() const { return config_; }
  const Router& router() const { return router_; }
  LineChecker& checker() { return checker_; }
  Meter& meter() { return *meter_; }
  std::shared_ptr<const Meter> shared_meter() const { return meter_; }
  const std::string& name() const { return meter_->counts().listen; }

 protected:
  virtual void on_ready() = 0;

  Watch& socket() { return socket_; }
  const Watch& socket() const { return socket_; }
  bool is_inherited() const { return inherited_; }
  // New senders fail from here on, rather than write to a socket that nobody will read.
  void remove_socket_file() { file_.reset(); }

 private:
  Commons& commons_;
  ListenerConfig config_;
  Router router_;
  LineChecker checker_;
  std::shared_ptr<Meter> meter_;
  Watch socket_;
  std::unique_ptr<SocketFile> file_;
  bool inherited_;
};

}  // namespace spillway
