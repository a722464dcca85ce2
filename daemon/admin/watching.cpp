#include "admin/watching.hpp"

#include <httplib.h>

#include <thread>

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

Json describe(const TopReport& report, std::chrono::seconds duration) {
  Json json{{"seconds", duration.count()}, {"measurements", Json::array()}};
  for (const auto& measurement : report.measurements) json["measurements"].push_back(describe(measurement));
  json["other"] = {{"lines", report.other.lines}, {"bytes", report.other.bytes}};
  return json;
}

}  // namespace

// The library gives up on a slow client after its timeout, and on one that has gone at once. A pager must be
// allowed to pause, so only the second ends the wait.
bool StreamClient::await_writable() const {
  while (!stop) {
    const Instant asked = Clock::now();
    if (sink.is_writable()) return true;
    if (Clock::now() - asked < write_timeout / 2) break;
  }
  return false;
}

void write_top(Watchers& watchers, std::chrono::seconds duration, const StreamClient& client) {
  const auto top = std::make_shared<Top>();
  watchers.add(top);
  const Instant end = Clock::now() + duration;
  while (Clock::now() < end && client.await_writable()) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + watch_tick));
  }
  const std::future<void> removed = watchers.remove(top);
  Json answer{{"error", "the admin endpoint is closing"}};
  while (client.await_writable()) {
    if (removed.wait_for(watch_tick) != std::future_status::ready) continue;
    answer = describe(top->report(), duration);
    break;
  }
  const std::string text = to_text(answer, 2) + '\n';
  client.sink.write(text.data(), text.size());
  client.sink.done();
}

TapCall::TapCall(Watchers& watchers, const std::vector<std::string>& measurements)
    : watchers_(watchers), tap_(std::make_shared<Tap>(Patterns::for_measurements(measurements))) {
  watchers_.add(tap_);
}

TapCall::~TapCall() {  // NOLINT(bugprone-exception-escape): only memory can fail.
  watchers_.remove(tap_);
}

void TapCall::write_to(const StreamClient& client) {
  for (std::string_view unsent; client.await_writable();) {
    const std::string_view piece = unsent.substr(0, tap_piece_bytes);
    if (!piece.empty() && !client.sink.write(piece.data(), piece.size())) break;
    unsent.remove_prefix(piece.size());
    if (unsent.empty()) unsent = tap_->read(watch_tick);
  }
  client.sink.done();
}

}  // namespace spillway
