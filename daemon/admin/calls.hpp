#pragma once

#include <httplib.h>

#include "admin/observer.hpp"
#include "admin/places.hpp"
#include "admin/server.hpp"

namespace spillway {

// What each call of the admin endpoint does, and who may make it. Any thread may use it.
class Calls {
 public:
  using Request = httplib::Request;
  using Response = httplib::Response;

  static constexpr int max_actions = 3;
  static constexpr int max_tops = 2;
  static constexpr int max_taps = 3;
  // How long a client may take over each read and each write.
  static constexpr Millis client_time = 1s;

  Calls(AdminServer::Daemon daemon, std::function<bool(const Request&)> is_trusted)
      : daemon_(std::move(daemon)), is_trusted_(std::move(is_trusted)) {}

  void handle(const Request& request, Response& response);
  // Calls that are waiting give up. False if it was closed already.
  bool close() { return !closing_.exchange(true); }

  Observer& observer() { return observer_; }

 private:
  struct Endpoint {
    std::string_view method;
    std::string_view path;
    void (Calls::*serve)(const Request&, Response&);
    // If set, it is for trusted callers, and each call takes one of these places until it has been answered.
    Places Calls::* places = nullptr;
  };

  static std::span<const Endpoint> endpoints();
  static const Endpoint& endpoint_for(const Request& request);
  // One, or its replicas.
  std::vector<std::shared_ptr<Database>> databases_named_in(const Request& request) const;

  void page(const Request& request, Response& response);
  void stats(const Request& request, Response& response);
  void metrics(const Request& request, Response& response);
  void healthz(const Request& request, Response& response);
  void readyz(const Request& request, Response& response);
  void top(const Request& request, Response& response);
  void tap(const Request& request, Response& response);
  void flush(const Request& request, Response& response);
  void replay(const Request& request, Response& response);
  void reload(const Request& request, Response& response);
  void send(const Request& request, Response& response);
  void purge(const Request& request, Response& response);

  const AdminServer::Daemon daemon_;
  const std::function<bool(const Request&)> is_trusted_;
  Observer observer_{daemon_.snapshot};
  Places actions_{max_actions};
  Places tops_{max_tops};
  Places taps_{max_taps};
  std::atomic<bool> closing_ = false;
};

}  // namespace spillway
