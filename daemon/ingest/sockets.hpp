#pragma once

#include <sys/socket.h>

#include <memory>
#include <vector>

#include "base/posix.hpp"
#include "base/socket_file.hpp"
#include "config/config.hpp"

namespace spillway {

// Non-blocking, bound, and listening if it is a stream.
struct BoundSocket {
  Descriptor descriptor;
  Address address;  // With the port that was picked.
  std::unique_ptr<SocketFile> file;
  bool inherited = false;  // It outlives this process, and so does what waits in it.
};

// Binds sockets, or hands out those that systemd passed in. That may look up a name and touch the disk.
class Sockets {
 public:
  Sockets();

  BoundSocket open(const ListenerConfig& config);
  // Nobody reads these, so their senders would wait for ever.
  std::size_t unused() const;

 private:
  struct Inherited {
    Descriptor descriptor;
    bool used = false;
  };

  std::vector<Inherited> inherited_;
};

}  // namespace spillway
