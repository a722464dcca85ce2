#include "ingest/datagram_listener.hpp"

#include <linux/sock_diag.h>
#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {
namespace {

struct Slots {
  std::size_t count;
  std::size_t bytes;
};

// Only pages that a datagram touches take up memory.
constexpr Slots udp_slots{32, 64_KiB};
constexpr Slots unix_slots{10, 256_KiB};  // More than a sender can write without raising its buffer.

constexpr int rounds_per_turn = 16;

}  // namespace

DatagramListener::DatagramListener(Commons& commons, BoundSocket socket, const ListenerConfig& config)
    : Listener(commons, std::move(socket), config),
      sender_can_wait_(config.listen.is_unix()),
      drops_seen_(kernel_drops()) {
  const auto [count, bytes] = sender_can_wait_ ? unix_slots : udp_slots;
  char* const memory = memory_.extend(count * bytes).data();
  for (std::size_t index = 0; index < count; ++index) slots_.push_back({memory + index * bytes, bytes});
  for (iovec& slot : slots_) messages_.push_back({.msg_hdr = {.msg_iov = &slot, .msg_iovlen = 1}});
}

void DatagramListener::on_ready() {
  bool drained = false;
  for (int round = 0; round < rounds_per_turn && !drained; ++round) {
    waiting_ = sender_can_wait_ && intake_.must_wait(footprint_, false);
    if (waiting_) return;
    drained = receive() < messages_.size();
  }
  count_kernel_drops();
  // A Unix socket queues only a few datagrams, and then its sender waits.
  if (drained && !sender_can_wait_) {
    commons().loop.found_little();
  } else {
    commons().loop.someone_waits();
  }
  socket().await_readable();
}

void DatagramListener::resume() {
  if (is_reading() && std::exchange(waiting_, false)) on_ready();
}

void DatagramListener::stop(Instant deadline) {
  if (!is_inherited()) {
    remove_socket_file();
    if (sender_can_wait_) ::shutdown(socket().descriptor(), SHUT_RD);  // Senders now get an error.
    for (bool more = true; more;) more = receive() == messages_.size() && Clock::now() < deadline;
  }
  count_kernel_drops();
  intake_.commit();
  socket().close();
}

std::size_t DatagramListener::receive() {
  const int count = ::recvmmsg(socket().descriptor(), messages_.data(),
                               static_cast<unsigned>(messages_.size()), MSG_DONTWAIT, nullptr);
  for (const mmsghdr& message : std::span(messages_).first(std::max(count, 0))) {
    take({static_cast<const char*>(message.msg_hdr.msg_iov->iov_base), message.msg_len},
         (message.msg_hdr.msg_flags & MSG_TRUNC) != 0);
  }
  return std::max(count, 0);
}

void DatagramListener::take(std::string_view datagram, bool cut) {
  meter().counts().bytes_received += datagram.size();
  intake_.begin(sender_can_wait_ ? Intake::Input::datagram : Intake::Input::datagram_or_shed);
  LineReader reader(checker(), intake_);
  if (cut) {
    // However many lines the rest held, they count as the one that the cut went through.
    const std::size_t tail = datagram.rfind('\n') + 1;
    reader.finish(datagram.substr(0, tail));
    meter().count_skipped({.reason = Reason::truncated,
                           .exact = false,
                           .detail = "the datagram is over 256 KiB, and the rest of it is lost",
                           .sample = datagram.substr(tail)});
  } else {
    reader.finish(datagram);
  }
  intake_.end(footprint_);
}

void DatagramListener::count_kernel_drops() {
  const std::uint32_t drops = kernel_drops();
  const std::uint32_t fresh = drops - std::exchange(drops_seen_, drops);
  meter().counts().datagrams_dropped_by_kernel += fresh;
  if (fresh == 0 || !drop_warning_.allows()) return;
  spdlog::warn("{}: the kernel dropped {}. Raise net.core.rmem_max, or send over a Unix socket or TCP",
               name(), counted(fresh, "datagram"));
}

std::uint32_t DatagramListener::kernel_drops() const {
  std::array<std::uint32_t, SK_MEMINFO_VARS> info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket().descriptor(), SOL_SOCKET, SO_MEMINFO, info.data(), &size);
  return info[SK_MEMINFO_DROPS];
}

}  // namespace spillway
