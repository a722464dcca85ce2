#pragma once

#include "base/throttle.hpp"
#include "config/config.hpp"
#include "net/loop.hpp"

namespace spillway {

// Keeps a listener's TLS context in step with its files. While they cannot be loaded, as when only one of a
// pair has been replaced, the last good context serves.
class ListenerCertificate : public std::enable_shared_from_this<ListenerCertificate> {
 public:
  ListenerCertificate(Loop& loop, Executor& workers, std::string listener, ListenerTls tls);

  const TlsContext& context() const { return tls_.loaded; }

 private:
  void check_files();
  void take(TlsContext renewed);

  Loop& loop_;
  Executor& workers_;
  const std::string listener_;
  ListenerTls tls_;
  Timer next_check_;
  Throttle warning_;
};

}  // namespace spillway
