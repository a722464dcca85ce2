#include "ingest/ingest.hpp"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "ingest/datagram_listener.hpp"
#include "ingest/http/http_listener.hpp"
#include "ingest/stream_listener.hpp"

namespace spillway {
namespace {

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

std::unique_ptr<Listener> make_listener(Commons& commons, BoundSocket socket, const ListenerConfig& config) {
  if (config.listen.is_datagram()) {
    return std::make_unique<DatagramListener>(commons, std::move(socket), config);
  }
  if (config.listen.transport == Transport::http) {
    return std::make_unique<HttpListener>(commons, std::move(socket), config);
  }
  return std::make_unique<StreamListener>(commons, std::move(socket), config);
}

}  // namespace

Ingest::Ingest(Loop& loop, Reporter& reporter, Catalog& catalog)
    : commons_{.loop = loop,
               .reporter = reporter,
               .catalog = catalog,
               .descriptor_limit = raise_descriptor_limit()} {}

Ingest::Opened Ingest::prepare(const Config& config) {
  // Several listeners may ask for port 0, so each running one can be kept only once.
  std::vector<Address> running;
  for (const auto& listener : running_) running.push_back(listener->config().listen);
  Opened opened;
  for (const ListenerConfig& listener : config.listeners) {
    const auto kept = std::ranges::find(running, listener.listen);
    if (kept == running.end()) {
      opened.push_back(open(listener));
    } else {
      opened.push_back(nullptr);
      running.erase(kept);
    }
  }
  return opened;
}

std::unique_ptr<Listener> Ingest::open(const ListenerConfig& config) try {
  return make_listener(commons_, sockets_.open(config), config);
} catch (const std::runtime_error& error) {
  const auto is_in_the_way = [&](const auto& old) {
    const Address& taken = old->config().listen;
    return taken.is_unix() ? taken.path == config.listen.path
                           : taken.port != 0 && taken.port == config.listen.port;
  };
  if (std::ranges::none_of(running_, is_in_the_way)) throw;
  throw std::runtime_error(
      fmt::format("{}. Taking over a running listener's port or path needs a restart", error.what()));
}

void Ingest::apply(const Config& config, Opened opened) {
  std::vector<std::shared_ptr<const Meter>> meters;
  std::size_t largest = 0;
  for (std::size_t index = 0; index < opened.size(); ++index) {
    const ListenerConfig& settings = config.listeners[index];
    std::unique_ptr<Listener>& listener = opened[index];
    if (listener) {
      spdlog::info("listening on {}", listener->name());
    } else {
      const auto kept =
          std::ranges::find(running_, settings.listen, [](const auto& old) { return old->config().listen; });
      listener = std::move(*kept);
      running_.erase(kept);
    }
    listener->configure(settings, Router(settings, config.routes, commons_.catalog));
    meters.push_back(listener->shared_meter());
    largest = std::max({largest, settings.max_body_bytes, 2 * settings.rules.max_line_bytes});
  }
  commons_.budget.set_limit(std::max(memory_budget, largest + 8_MiB));
  if (const std::size_t unused = sockets_.unused()) {
    spdlog::warn("{} of the sockets that systemd passed in match no listener, and are not read", unused);
  }

  std::erase_if(retired_,
                [](const auto& listener) { return !listener->is_reading() && !listener->has_callers(); });
  stop(Clock::now() + 1s);  // Only those that were not kept are left.
  running_ = std::move(opened);
  resume();
  const std::scoped_lock lock(mutex_);
  meters_ = std::move(meters);
}

void Ingest::stop(Instant deadline) {
  for (auto& listener : std::exchange(running_, {})) {
    listener->stop(deadline);
    retired_.push_back(std::move(listener));
  }
}

void Ingest::resume() {
  for (const auto& listener : running_) listener->resume();
  for (const auto& listener : retired_) listener->resume();
}

bool Ingest::is_reading() const {
  return std::ranges::any_of(retired_, &Listener::is_reading);
}

void Ingest::answer_callers() {
  std::ranges::for_each(retired_, &Listener::answer_callers);
}

bool Ingest::has_callers() const {
  return std::ranges::any_of(retired_, &Listener::has_callers);
}

std::vector<ListenerStats> Ingest::stats() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ListenerStats> stats(meters_.size());
  std::ranges::transform(meters_, stats.begin(), &Meter::stats);
  return stats;
}

}  // namespace spillway
