#pragma once

#include "ingest/http/api.hpp"
#include "ingest/http/receipt.hpp"
#include "ingest/listener.hpp"

namespace spillway {

// Puts a request's good lines in their spools, all of them or none.
std::shared_ptr<Receipt> spool_request(Listener& listener, WriteRequest request, std::string_view body);

}  // namespace spillway
