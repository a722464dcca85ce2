#pragma once

#include "ingest/socket_sink.hpp"
#include "protocol/line_reader.hpp"

namespace spillway {

// udp:// and unixgram://
class DatagramListener final : public Listener {
 public:
  DatagramListener(IngestContext& context, BoundSocket socket, const ListenerConfig& config);

  void resume() override;
  void stop(Instant deadline) override;
  bool is_reading() const override { return socket().is_open(); }

 private:
  // Where one datagram goes, and who sent it.
  struct Slot {
    mmsghdr message(bool is_unix);

    iovec room;
    sockaddr_storage address{};
    // They come first and fill it, so a sender cannot pass in descriptors.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> credentials{};
  };

  void on_ready() override;
  // False if that has emptied the socket.
  bool receive();
  void take_block();
  void take(std::string_view datagram, bool cut);
  void count_kernel_drops();
  std::uint32_t kernel_drops() const;

  const bool sender_can_wait_;
  SocketSink sink_;
  SocketSink::UsedDatabases used_databases_;
  ByteBuffer memory_;
  std::vector<Slot> slots_;
  std::vector<mmsghdr> messages_;
  std::span<const mmsghdr> untaken_;  // Received, when the turn ran out.
  std::string origin_;                // Of the latest datagram.
  Peer sender_;
  Timer next_turn_;
  bool waiting_ = false;
  std::uint32_t drops_seen_;
  Throttle drop_warning_;
};

}  // namespace spillway
