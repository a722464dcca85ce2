#pragma once

#include "ingest/intake.hpp"
#include "protocol/line_reader.hpp"

namespace spillway {

// udp:// and unixgram://
class DatagramListener final : public Listener {
 public:
  DatagramListener(Commons& commons, BoundSocket socket, const ListenerConfig& config);

  void resume() override;
  void stop(Instant deadline) override;
  bool is_reading() const override { return socket().is_open(); }

 private:
  void on_ready() override;
  // Returns how many datagrams there were.
  std::size_t receive();
  void take(std::string_view datagram, bool cut);
  void count_kernel_drops();
  std::uint32_t kernel_drops() const;

  const bool sender_can_wait_;
  Intake intake_{*this};
  Targets footprint_;
  ByteBuffer memory_;
  std::vector<iovec> slots_;
  std::vector<mmsghdr> messages_;
  bool waiting_ = false;
  std::uint32_t drops_seen_;
  Throttle drop_warning_;
};

}  // namespace spillway
