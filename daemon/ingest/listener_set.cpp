#include "ingest/listener_set.hpp"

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

// Senders must not use up the descriptors that the spools, the writers and /stats need.
std::size_t connections_within(std::size_t descriptor_limit) {
  return descriptor_limit - std::min<std::size_t>(200, descriptor_limit / 8 * 5);
}

std::unique_ptr<Listener> make_listener(IngestContext& context, BoundSocket socket,
                                        const ListenerConfig& config) {
  if (config.listen.is_datagram()) {
    return std::make_unique<DatagramListener>(context, std::move(socket), config);
  }
  if (config.listen.transport == Transport::http) {
    return std::make_unique<HttpListener>(context, std::move(socket), config);
  }
  return std::make_unique<StreamListener>(context, std::move(socket), config);
}

}  // namespace

ListenerSet::ListenerSet(Threads& threads, Reporter& reporter, DatabaseRegistry& registry, Appender& appender)
    : context_{.loop = threads.ingest,
               .workers = threads.reads,
               .reporter = reporter,
               .registry = registry,
               .appender = appender,
               .letters = {threads.ingest, threads.reads, [this] { resume(); }},
               .max_connections = connections_within(raise_descriptor_limit())},
      drop_stopped_(threads.ingest, [this] { drop_stopped(); }) {}

ListenerSet::Change ListenerSet::begin_change() const {
  Change change;
  for (const auto& listener : running_) {
    change.running.push_back({listener->config().listen, listener->socket_file()});
  }
  return change;
}

void ListenerSet::bind(const Config& config, Change& change) {
  // Several listeners may ask for port 0, so each running one can be kept only once.
  std::vector<Change::Running> unkept = change.running;
  for (const ListenerConfig& listener : config.listeners) {
    const auto kept = std::ranges::find(unkept, listener.listen, &Change::Running::listen);
    if (kept == unkept.end()) {
      change.bound.emplace_back(bind_one(listener, change));
    } else {
      change.bound.emplace_back();
      unkept.erase(kept);
    }
  }
}

BoundSocket ListenerSet::bind_one(const ListenerConfig& config, const Change& change) try {
  return sockets_.open(config);
} catch (const std::runtime_error& error) {
  const auto is_in_the_way = [&](const Change::Running& old) {
    const Address& taken = old.listen;
    return taken.is_unix() ? taken.path == config.listen.path
                           : taken.port != 0 && taken.port == config.listen.port;
  };
  if (std::ranges::none_of(change.running, is_in_the_way)) throw;
  throw std::runtime_error(
      fmt::format("{}. Taking over a running listener's port or path needs a restart", error.what()));
}

void ListenerSet::update_socket_files(const Config& config, const Change& change) {
  for (const auto& [listen, file] : change.running) {
    const auto kept = std::ranges::find(config.listeners, listen, &ListenerConfig::listen);
    try {
      if (file && kept != config.listeners.end()) file->allow(kept->mode, kept->group);
    } catch (const std::system_error& error) {
      spdlog::error("{}", error.what());
    }
  }
}

void ListenerSet::apply(const Config& config, Change change) {
  change.running.clear();
  std::vector<std::unique_ptr<Listener>> listeners;
  std::vector<std::shared_ptr<const ListenerCounters>> counters;
  for (const ListenerConfig& settings : config.listeners) {
    if (std::optional<BoundSocket>& socket = change.bound.at(listeners.size())) {
      listeners.push_back(make_listener(context_, std::move(*socket), settings));
      spdlog::info("listening on {}", listeners.back()->name());
    } else {
      const auto kept =
          std::ranges::find(running_, settings.listen, [](const auto& old) { return old->config().listen; });
      listeners.push_back(std::move(*kept));
      running_.erase(kept);
    }
    configure(*listeners.back(), settings, config);
    counters.push_back(listeners.back()->counters());
  }
  configure(send_listener_, config.send_listener, config);
  if (const std::size_t unused = sockets_.unused()) {
    spdlog::warn("{} of the sockets that systemd passed in match no listener, and are not read", unused);
  }

  stop_running(Clock::now() + 1s);  // Only those that were not kept are left.
  running_ = std::move(listeners);
  resume();
  const std::scoped_lock lock(mutex_);
  counters_ = std::move(counters);
  edits_ = config.edits;
}

void ListenerSet::configure(Listener& listener, const ListenerConfig& settings, const Config& config) {
  listener.configure(settings,
                     std::make_shared<Router>(settings, config.edits, config.routes, context_.registry));
}

void ListenerSet::stop(Instant deadline) {
  send_listener_.stop(deadline);
  stop_running(deadline);
}

void ListenerSet::stop_running(Instant deadline) {
  for (auto& listener : std::exchange(running_, {})) {
    listener->stop(deadline);
    stopping_.push_back(std::move(listener));
  }
  drop_stopped_.set_soon();
}

// Until then their routers keep databases leased.
void ListenerSet::drop_stopped() {
  std::erase_if(stopping_,
                [](const auto& listener) { return !listener->is_reading() && !listener->has_callers(); });
  if (!stopping_.empty()) drop_stopped_.set(Clock::now() + 100ms);
}

void ListenerSet::resume() {
  for (const auto& listener : running_) listener->resume();
  for (const auto& listener : stopping_) listener->resume();
}

bool ListenerSet::is_reading() const {
  return std::ranges::any_of(stopping_, &Listener::is_reading);
}

void ListenerSet::answer_callers() {
  std::ranges::for_each(stopping_, &Listener::answer_callers);
}

bool ListenerSet::has_callers() const {
  return std::ranges::any_of(stopping_, &Listener::has_callers);
}

std::vector<EditRule> ListenerSet::edits() const {
  const std::scoped_lock lock(mutex_);
  return edits_;
}

std::vector<ListenerStats> ListenerSet::stats() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ListenerStats> stats(counters_.size());
  std::ranges::transform(counters_, stats.begin(), &ListenerCounters::stats);
  // It shows only once it has been used.
  if (ListenerStats sent = send_listener_.counters()->stats(); sent.http_requests > 0) {
    stats.push_back(std::move(sent));
  }
  return stats;
}

}  // namespace spillway
