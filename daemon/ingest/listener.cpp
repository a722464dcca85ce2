#include "ingest/listener.hpp"

namespace spillway {

Listener::Listener(IngestContext& context, BoundSocket socket, const ListenerConfig& config)
    : context_(context),
      config_(config),
      checker_(config.rules, context.stamper),
      counters_(std::make_shared<ListenerCounters>(socket.address.text(), context.reporter)),
      socket_(std::make_unique<Watch>(context.loop, std::move(socket.descriptor), [this] { on_ready(); })),
      file_(std::move(socket.file)),
      inherited_(socket.inherited) {
  socket_->await_readable();
}

Listener::Listener(IngestContext& context, const std::string& name)
    : context_(context),
      checker_(config_.rules, context.stamper),
      counters_(std::make_shared<ListenerCounters>(name, context.reporter)) {}

void Listener::configure(const ListenerConfig& config, std::shared_ptr<const Router> router) {
  config_ = config;
  router_ = std::move(router);
  checker_.use(config.rules, context_.stamper);
  if (config.listen.tls) {
    certificate_ = std::make_shared<ListenerCertificate>(context_.loop, context_.workers, name(), config.tls);
  }
}

}  // namespace spillway
