#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>

#include "net/loop.hpp"

// What the two kinds of ByteStream stand on.
namespace spillway {

using AcceptedSocket = boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol,
                                                        boost::asio::io_context::executor_type>;

// The result never blocks.
AcceptedSocket adopt_socket(Loop& loop, Descriptor socket);

}  // namespace spillway
