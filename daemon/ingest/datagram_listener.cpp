#include "ingest/datagram_listener.hpp"

#include <linux/sock_diag.h>
#include <spdlog/spdlog.h>

#include <cstring>

#include "base/text.hpp"
#include "ingest/time_slice.hpp"

namespace spillway {
namespace {

struct SlotSizes {
  std::size_t count;
  std::size_t bytes;
};

// Only pages that a datagram touches take up memory.
constexpr SlotSizes udp_slots{32, 64_KiB};
constexpr SlotSizes unix_slots{10, 256_KiB};  // More than a sender can write without raising its buffer.

constexpr int rounds_per_turn = 32;

// What the kernel says of the sender, which is quicker to compare than to read.
std::string_view origin_of(const msghdr& message) {
  if (message.msg_name != nullptr) return {static_cast<const char*>(message.msg_name), message.msg_namelen};
  return {static_cast<const char*>(message.msg_control), message.msg_controllen};
}

Peer sender_of(const msghdr& message) {
  if (message.msg_name != nullptr) return Peer(*static_cast<const sockaddr_storage*>(message.msg_name));
  const cmsghdr* control = CMSG_FIRSTHDR(&message);
  if (control == nullptr || control->cmsg_type != SCM_CREDENTIALS) return {};
  ucred process{};
  std::memcpy(&process, CMSG_DATA(control), sizeof process);
  return Peer(process);
}

}  // namespace

// The kernel writes back the lengths that it has used, which are the same for every datagram of a socket.
mmsghdr DatagramListener::Slot::message(bool is_unix) {
  msghdr header{.msg_iov = &room, .msg_iovlen = 1};
  if (is_unix) {
    header.msg_control = credentials.data();
    header.msg_controllen = credentials.size();
  } else {
    header.msg_name = &address;
    header.msg_namelen = sizeof address;
  }
  return {.msg_hdr = header};
}

DatagramListener::DatagramListener(IngestContext& context, BoundSocket socket, const ListenerConfig& config)
    : Listener(context, std::move(socket), config),
      sender_can_wait_(config.listen.is_unix()),
      sink_(*this, sender_can_wait_ ? SocketSink::Input::datagrams : SocketSink::Input::datagrams_to_shed),
      next_turn_(context.loop, [this] { on_ready(); }),
      drops_seen_(kernel_drops()) {
  sink_.set_sender(sender_);
  const auto [count, bytes] = sender_can_wait_ ? unix_slots : udp_slots;
  char* const memory = memory_.extend(count * bytes).data();
  for (std::size_t index = 0; index < count; ++index) slots_.push_back({{memory + index * bytes, bytes}});
  for (Slot& slot : slots_) messages_.push_back(slot.message(sender_can_wait_));
  if (sender_can_wait_) set_socket_option(this->socket().descriptor(), SOL_SOCKET, SO_PASSCRED, 1);
}

void DatagramListener::on_ready() {
  const TimeSlice turn;
  bool drained = false;
  for (int round = 0; round < rounds_per_turn && !turn.is_over() && !(drained && untaken_.empty()); ++round) {
    waiting_ = sender_can_wait_ && sink_.must_wait(used_databases_, false);
    if (waiting_) return;
    if (untaken_.empty()) drained = !receive();
    if (!untaken_.empty()) take_block();
  }
  count_kernel_drops();
  // A Unix socket queues only a few datagrams, and then its sender waits.
  if (drained && !sender_can_wait_) {
    context().loop.note_small_read();
  } else {
    context().loop.note_waiting_sender();
  }
  if (!untaken_.empty()) return next_turn_.set_soon();
  socket().await_readable();
}

void DatagramListener::resume() {
  if (is_reading() && std::exchange(waiting_, false)) on_ready();
}

void DatagramListener::stop(Instant deadline) {
  next_turn_.cancel();
  while (!untaken_.empty()) take_block();
  if (!is_inherited()) {
    remove_socket_file();
    if (sender_can_wait_) ::shutdown(socket().descriptor(), SHUT_RD);  // Senders now get an error.
    for (bool more = true; more;) {
      more = receive() && Clock::now() < deadline;
      while (!untaken_.empty()) take_block();
    }
  }
  count_kernel_drops();
  socket().close();
}

bool DatagramListener::receive() {
  const int count = ::recvmmsg(socket().descriptor(), messages_.data(),
                               static_cast<unsigned>(messages_.size()), MSG_DONTWAIT, nullptr);
  untaken_ = std::span(messages_).first(std::max(count, 0));
  return untaken_.size() == messages_.size();
}

void DatagramListener::take_block() {
  std::size_t bytes = 0;
  sink_.begin_block();
  for (; !untaken_.empty() && bytes < TimeSlice::piece_bytes; untaken_ = untaken_.subspan(1)) {
    const auto& [header, size] = untaken_.front();
    if (origin_of(header) != origin_) {
      sink_.end_sender();
      origin_ = origin_of(header);
      sender_ = sender_of(header);
    }
    take({static_cast<const char*>(header.msg_iov->iov_base), size}, (header.msg_flags & MSG_TRUNC) != 0);
    bytes += size;
  }
  counters()->add(&ListenerStats::bytes_received, bytes);
  sink_.end_block(used_databases_);
}

void DatagramListener::take(std::string_view datagram, bool cut) {
  sink_.begin_message();
  LineReader reader(checker(), sink_);
  if (!cut) return reader.finish(datagram);

  // However many lines the rest held, they count as the one that the cut went through.
  const std::size_t tail = datagram.rfind('\n') + 1;
  reader.finish(datagram.substr(0, tail));
  sink_.skip_unread({.reason = Reason::truncated,
                     .exact = false,
                     .detail = "the datagram is over 256 KiB, and the rest of it is lost",
                     .sample = datagram.substr(tail)});
}

void DatagramListener::count_kernel_drops() {
  const std::uint32_t drops = kernel_drops();
  const std::uint32_t fresh = drops - std::exchange(drops_seen_, drops);
  if (fresh == 0) return;
  counters()->add(&ListenerStats::datagrams_dropped_by_kernel, fresh);
  if (!drop_warning_.allows()) return;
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
