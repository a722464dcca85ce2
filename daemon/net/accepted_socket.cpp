#include "net/accepted_socket.hpp"

#include <netdb.h>

#include <array>

namespace spillway {

AcceptedSocket adopt_socket(Loop& loop, Descriptor socket) {
  // Asio needs the family only to open a socket.
  AcceptedSocket adopted(loop.context().get_executor(), {AF_UNSPEC, 0}, socket.get());
  socket.release();
  adopted.non_blocking(true);
  return adopted;
}

std::string peer_address(const AcceptedSocket& socket) {
  boost::system::error_code error;
  const auto peer = socket.remote_endpoint(error);
  std::array<char, NI_MAXHOST> host{};
  if (error || ::getnameinfo(peer.data(), static_cast<socklen_t>(peer.size()), host.data(), host.size(),
                             nullptr, 0, NI_NUMERICHOST) != 0) {
    return "an unknown address";
  }
  return host.data();
}

}  // namespace spillway
