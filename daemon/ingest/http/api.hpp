#pragma once

#include <variant>

#include "config/config.hpp"
#include "ingest/http/request.hpp"

// What InfluxDB's clients mean by their requests. No I/O.
namespace spillway {

struct WriteRequest {
  std::string database;  // Empty if the request names none.
  std::string retention_policy;
  bool is_bucket = false;  // The name may then be "database/policy".
  Precision precision = Precision::ns;
  bool accept_partial = true;
  bool sync = false;
};

struct QueryRequest {
  std::string query;  // Empty if it is in the body.
};

// A Reply where the head alone settles it.
using Call = std::variant<Reply, WriteRequest, QueryRequest>;

Call understand(const RequestHead& head, const ListenerConfig& config);

// Clients create their database before they write, and give up if that fails.
Reply answer_query(const QueryRequest& request, std::string_view form);

// As InfluxDB 1.8 reads a bucket's name.
void split_bucket(WriteRequest& request);

}  // namespace spillway
