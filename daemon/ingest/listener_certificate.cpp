#include "ingest/listener_certificate.hpp"

#include <spdlog/spdlog.h>

namespace spillway {
namespace {

constexpr Millis certificate_check_interval = 1s;

}  // namespace

ListenerCertificate::ListenerCertificate(Loop& loop, Executor& workers, std::string listener, ListenerTls tls)
    : loop_(loop),
      workers_(workers),
      listener_(std::move(listener)),
      tls_(std::move(tls)),
      next_check_(loop, [this] { check_files(); }) {
  next_check_.set(Clock::now() + certificate_check_interval);
}

void ListenerCertificate::check_files() {
  workers_.post([&loop = loop_, weak = weak_from_this(), tls = tls_] {
    loop.post([weak, renewed = tls.loaded.renewed(tls.files)] {
      if (const auto self = weak.lock()) self->take(renewed);
    });
  });
}

void ListenerCertificate::take(TlsContext renewed) {
  next_check_.set(Clock::now() + certificate_check_interval);
  if (!renewed.context) {
    if (warning_.allows()) spdlog::warn("{}: {}; the earlier ones stay in use", listener_, renewed.error);
  } else if (renewed.context != tls_.loaded.context) {
    tls_.loaded = std::move(renewed);
    spdlog::info("{}: its TLS files have changed, and new connections use them", listener_);
  }
}

}  // namespace spillway
