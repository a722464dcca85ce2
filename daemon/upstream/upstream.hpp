#pragma once

#include <memory>

#include "config/config.hpp"
#include "upstream/answer.hpp"

namespace spillway {

// The way to one database's server.
class Upstream {
 public:
  virtual ~Upstream() = default;

  // Sends clean lines, and blocks until the answer is known. For one thread at a time.
  virtual Answer write(std::string_view lines, const DatabaseConfig& database) = 0;

  // Lets go of buffers and of a connection that is too old to be used again. For the same thread.
  virtual void rest() = 0;

  // No request goes on past this time. Any thread may call it.
  virtual void set_last_moment(Instant moment) = 0;
};

std::unique_ptr<Upstream> make_http_upstream();

}  // namespace spillway
