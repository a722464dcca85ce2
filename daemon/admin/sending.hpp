#pragma once

#include "admin/actions.hpp"
#include "ingest/send/piece.hpp"

namespace httplib {
struct Request;
}

// POST /send, which carries the pieces of `spillway send`.
namespace spillway {

// Room for a piece that ends in the longest line that a listener can allow.
inline constexpr std::size_t max_piece_bytes = 72_MiB;

// It points into the request.
Piece piece_in(const httplib::Request& request);
AdminReply reply_for(const PieceOutcome& outcome);

}  // namespace spillway
