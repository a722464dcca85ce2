#pragma once

#include "spool/storage.hpp"
#include "writer/batches.hpp"

// Keeps the batches that were sent ahead across a clean stop, so that they are not sent twice. Both wait for
// the disk, and may throw std::system_error.
namespace spillway {

void save_sent_ahead(Storage& spool, std::span<const SentAhead> batches);

// Also removes the file: it is true only until the next line is sent. What is damaged, or does not lie within
// `pending`, is left out, and so is sent again.
std::vector<SentAhead> take_sent_ahead(Storage& spool, LineRange pending);

}  // namespace spillway
