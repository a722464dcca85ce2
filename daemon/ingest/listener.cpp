#include "ingest/listener.hpp"

#include <spdlog/spdlog.h>

namespace spillway {

Listener::Listener(Commons& commons, BoundSocket socket, const ListenerConfig& config)
    : commons_(commons),
      config_(config),
      checker_(config.rules, commons.stamper),
      meter_(std::make_shared<Meter>(socket.address.text(), commons.reporter)),
      socket_(commons.loop, std::move(socket.descriptor), [this] { on_ready(); }),
      file_(std::move(socket.file)),
      inherited_(socket.inherited) {
  socket_.await_readable();
}

void Listener::configure(const ListenerConfig& config, Router router) {
  config_ = config;
  router_ = std::move(router);
  checker_.use(config.rules, commons_.stamper);
  try {
    if (file_) file_->allow(config.mode, config.group);
  } catch (const std::system_error& error) {
    spdlog::error("{}", error.what());
  }
}

}  // namespace spillway
