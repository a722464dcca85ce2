#include "net/accepted_socket.hpp"

namespace spillway {

AcceptedSocket adopt_socket(Loop& loop, Descriptor socket) {
  // Asio needs the family only to open a socket.
  AcceptedSocket adopted(loop.context().get_executor(), {AF_UNSPEC, 0}, socket.get());
  socket.release();
  adopted.non_blocking(true);
  return adopted;
}

}  // namespace spillway
