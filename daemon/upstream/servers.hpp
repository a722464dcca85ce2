#pragma once

#include <map>

#include "net/loop.hpp"
#include "upstream/upstream.hpp"

namespace spillway {

class Server;

// Gives all databases of one connection the same Server. For the sender loop.
class Servers {
 public:
  // `worker` reads the files of secrets and certificates.
  Servers(Loop& loop, Executor& worker) : loop_(loop), worker_(worker) {}

  std::shared_ptr<Upstream> find(const ConnectionConfig& connection);

 private:
  Loop& loop_;
  Executor& worker_;
  std::map<std::string, std::weak_ptr<Server>> servers_;
};

}  // namespace spillway
