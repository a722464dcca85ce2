#include "chaos/traffic.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <system_error>

#include "support/http.hpp"
#include "support/text.hpp"

namespace spillway::test::chaos {
namespace {

std::string text_of(Stretch stretch) {
  std::string text;
  for (std::size_t i = 0; i < stretch.count; ++i) {
    text += line_text({stretch.source, stretch.first + i}) + '\n';
  }
  return text;
}

std::size_t burst_size(const Source& source, Dice& dice) {
  if (source.floods && dice.one_in(12)) return dice.between(500, 3000);
  return dice.between(1, dice.one_in(20) ? 150 : 15);
}

void pause(Dice& dice) {
  std::this_thread::sleep_for(dice.milliseconds(0, 50));
}

}  // namespace

Traffic::Traffic(const Json& stats, Judge& judge, Judge& second_judge, Dice& dice)
    : judge_(judge), second_judge_(second_judge) {
  const std::vector<Json> listeners = stats["listeners"].items();
  http_address_ = listeners.at(socket_count)["listen"].text();
  for (std::size_t source = 0; source < socket_count; ++source) {
    channels_.push_back({Socket::connect(listeners[source]["listen"].text()), judge_.issue(source, 0)});
  }
  for (std::size_t source = 0; source < sources.size(); ++source) {
    senders_.emplace_back([this, source, own = dice.split()](const std::stop_token& stop) {
      if (sources[source].is_http()) return post(stop, source, own);
      write_to_socket(stop, channels_[source], own);
    });
  }
}

Traffic::~Traffic() {
  senders_.clear();
  for (const Channel& channel : channels_) judge_.spooled(channel.sent, channel.spooled);
}

void Traffic::observe(const Json& stats) {
  for (std::size_t socket = 0; socket < socket_count; ++socket) {
    const std::string_view name = sources[socket].database;
    const Json database = stats["databases"][std::string(name)];
    std::int64_t spooled =
        database["lines_received"].number() - database["lines_skipped/buffer_full"].number();
    for (std::size_t other = socket_count; other < sources.size(); ++other) {
      if (sources[other].database == name) spooled -= posted_[other];
    }
    channels_[socket].spooled = std::max(channels_[socket].spooled, spooled);
  }
}

void Traffic::stop() {
  for (std::jthread& sender : senders_) sender.request_stop();
}

void Traffic::write_to_socket(const std::stop_token& stop, Channel& channel, Dice dice) {
  const std::size_t source = channel.sent.source;
  std::string unsent;
  for (; !stop.stop_requested(); pause(dice)) {
    const Stretch burst = judge_.issue(source, burst_size(sources[source], dice));
    channel.sent.count += burst.count;
    unsent += text_of(burst);
    // A stream often rests inside a timestamp, where what has come so far looks like a whole line.
    const std::size_t size = unsent.size() - (sources[source].is_stream() ? dice.between(0, 4) : 0);
    try {
      channel.socket.send(std::string_view(unsent).substr(0, size));
    } catch (const std::system_error&) {
      return;  // The daemon is gone.
    }
    unsent.erase(0, size);
  }
}

void Traffic::post(const std::stop_token& stop, std::size_t source, Dice dice) {
  const std::string target(sources[source].http_target);
  const bool sync = target.contains("sync=true");
  const bool is_paired = sources[source].database == paired_database;
  for (; !stop.stop_requested(); pause(dice)) {
    const Stretch burst = judge_.issue(source, burst_size(sources[source], dice));
    if (is_paired) second_judge_.issue(source, burst.count);
    posted_[source] += static_cast<std::int64_t>(burst.count);
    const Response reply = dice.one_in(4) ? http_call("POST", http_address_, target, gzip(text_of(burst)),
                                                      {{"Content-Encoding", "gzip"}})
                                          : http_call("POST", http_address_, target, text_of(burst));
    // A sync write also hears that its lines still wait, or that some became dead letters.
    const bool has_dead_letters =
        reply.status == 400 || (reply.status == 502 && reply.body.contains("(rejected)"));
    const bool kept = reply.status == 204 || (sync && (reply.status == 202 || has_dead_letters));
    const bool cut_off = reply.status == 0 && stop.stop_requested();
    judge_.spooled(burst, kept ? burst.count : 0);
    if (is_paired) second_judge_.spooled(burst, kept ? burst.count : 0);
    if (reply.status == 503) {
      judge_.turned_away(burst);
      if (is_paired) second_judge_.turned_away(burst);
      posted_[source] -= static_cast<std::int64_t>(burst.count);
    } else if (!kept && !cut_off) {
      judge_.report(Offence::wrong_reply, fmt::format("{}: {} {}", target, reply.status, reply.body));
    }
  }
}

}  // namespace spillway::test::chaos
