#pragma once

#include "ingest/appender.hpp"
#include "ingest/letter_carrier.hpp"
#include "ingest/listener_certificate.hpp"
#include "ingest/memory_budget.hpp"
#include "ingest/router.hpp"
#include "ingest/sockets.hpp"
#include "protocol/line_checker.hpp"
#include "watch/watchers.hpp"

namespace spillway {

// What all listeners share.
struct IngestContext {
  Loop& loop;
  Executor& workers;  // For token files, certificates and dead letters.
  Reporter& reporter;
  DatabaseRegistry& registry;
  Appender& appender;
  LetterCarrier letters;
  Watchers watchers{loop};
  Stamper stamper;
  MemoryBudget budget;
  ByteBuffer read_buffer;
  std::size_t connections = 0;
  std::size_t max_connections = 0;  // What the limit on open files leaves for senders.
};

// One bound socket and all who send to it.
class Listener {
 public:
  Listener(IngestContext& context, BoundSocket socket, const ListenerConfig& config);
  Listener(const Listener&) = delete;
  virtual ~Listener() = default;

  // Comes before the loop next runs, and again at each reload.
  void configure(const ListenerConfig& config, std::shared_ptr<const Router> router);

  // Senders that were made to wait may now have room.
  virtual void resume() = 0;

  // Takes no new senders, and reads what has been sent, until the deadline at most.
  virtual void stop(Instant deadline) = 0;
  virtual bool is_reading() const = 0;
  // After that, callers may still wait to hear what became of their lines.
  virtual void answer_callers() {}
  virtual bool has_callers() const { return false; }

  IngestContext& context() const { return context_; }
  const ListenerConfig& config() const { return config_; }
  const std::shared_ptr<const Router>& router() const { return router_; }
  LineChecker& checker() { return checker_; }
  const std::shared_ptr<ListenerCounters>& counters() const { return counters_; }
  const std::string& name() const { return counters_->listen(); }
  // Null unless it speaks TLS.
  const TlsContext* tls() const { return certificate_ ? &certificate_->context() : nullptr; }
  // Null unless it has bound a Unix socket.
  const std::shared_ptr<SocketFile>& socket_file() const { return file_; }

 protected:
  // For one whose lines come some other way than through a socket of its own.
  Listener(IngestContext& context, const std::string& name);

  virtual void on_ready() = 0;

  Watch& socket() { return *socket_; }
  const Watch& socket() const { return *socket_; }
  bool is_inherited() const { return inherited_; }
  // New senders fail from here on, rather than write to a socket that nobody will read.
  void remove_socket_file() { file_.reset(); }

 private:
  IngestContext& context_;
  ListenerConfig config_;
  std::shared_ptr<const Router> router_;  // A request keeps the one that it began with.
  LineChecker checker_;
  std::shared_ptr<ListenerCounters> counters_;
  std::shared_ptr<ListenerCertificate> certificate_;
  std::unique_ptr<Watch> socket_;
  std::shared_ptr<SocketFile> file_;
  bool inherited_ = false;
};

}  // namespace spillway
