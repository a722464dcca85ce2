#include "admin/watching.hpp"

#include <httplib.h>

#include "base/json.hpp"
#include "watch/top.hpp"

namespace spillway {
namespace {

constexpr Millis watch_tick = 50ms;
// A socket that is writable takes this much without blocking.
constexpr std::size_t tap_piece_bytes = 8_KiB;

Json describe(const TopReport::Measurement& measurement) {
  Json json{{"name", measurement.name},
            {"lines", measurement.volume.lines},
            {"bytes", measurement.volume.bytes},
            {"series", measurement.series},
            {"widest_tag", nullptr},
            {"senders", Json::array()}};
  if (const auto& tag = measurement.widest_tag) {
    json["widest_tag"] = {{"key", tag->key}, {"values", tag->values}};
  }
  for (const auto& [sender, lines] : measurement.senders) {
    json["senders"].push_back({{"sender", sender}, {"lines", lines}});
  }
  return json;
}

// The library gives up on a slow client after its timeout, and on one that has gone at once. A pager must be
// allowed to pause, so only the second ends the wait.
bool await_writable(httplib::DataSink& client, Millis write_timeout, const std::atomic<bool>& stop) {
  while (!stop) {
    const Instant asked = Clock::now();
    if (client.is_writable()) return true;
    if (Clock::now() - asked < write_timeout / 2) break;
  }
  return false;
}

}  // namespace

AdminReply top_measurements(Watchers& watchers, std::chrono::seconds duration,
                            const std::atomic<bool>& stop) {
  const auto top = std::make_shared<Top>();
  watchers.add(top);
  const Instant end = Clock::now() + duration;
  while (!stop && Clock::now() < end) std::this_thread::sleep_until(std::min(end, Clock::now() + watch_tick));
  const std::future<void> removed = watchers.remove(top);
  while (stop || removed.wait_for(watch_tick) != std::future_status::ready) {
    if (stop) return AdminReply::error(503, "the admin endpoint is closing");
  }

  const TopReport report = top->report();
  Json json{{"seconds", duration.count()}, {"measurements", Json::array()}};
  for (const auto& measurement : report.measurements) json["measurements"].push_back(describe(measurement));
  json["other"] = {{"lines", report.other.lines}, {"bytes", report.other.bytes}};
  return {200, to_text(json, 2)};
}

TapCall::TapCall(Watchers& watchers, const std::vector<std::string>& measurements)
    : watchers_(watchers), tap_(std::make_shared<Tap>(Patterns::for_measurements(measurements))) {
  watchers_.add(tap_);
}

TapCall::~TapCall() {  // NOLINT(bugprone-exception-escape): only memory can fail.
  watchers_.remove(tap_);
}

void TapCall::write_to(httplib::DataSink& client, Millis write_timeout, const std::atomic<bool>& stop) {
  for (std::string_view unsent; await_writable(client, write_timeout, stop);) {
    const std::string_view piece = unsent.substr(0, tap_piece_bytes);
    if (!piece.empty() && !client.write(piece.data(), piece.size())) break;
    unsent.remove_prefix(piece.size());
    if (unsent.empty()) unsent = tap_->read(watch_tick);
  }
  client.done();
}

}  // namespace spillway
