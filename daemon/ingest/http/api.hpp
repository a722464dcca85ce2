#pragma once

#include <variant>

#include "ingest/http/grant.hpp"

// What InfluxDB's clients mean by their requests. No I/O.
namespace spillway {

struct WriteRequest {
  Grant grant;
  std::string database;  // Empty if the request names none.
  std::string retention_policy;
  bool is_bucket = false;  // The name may then be "database/policy".
  Precision precision = Precision::ns;
  bool accept_partial = true;
  bool sync = false;
  // Its lines are together only by chance. So each gets a stamp of its own, and bad ones count even if no
  // good one is among them.
  bool is_from_file = false;
};

struct QueryRequest {
  Grant grant;
  std::string query;  // Empty if it is in the body.
  std::string database;
};

// A Reply where the head alone settles it.
using Call = std::variant<Reply, WriteRequest, QueryRequest>;

Call understand(const RequestHead& head, const ListenerConfig& config);

// The statements that clients send before they write.
struct ShowDatabases {};
struct CreateDatabase {
  std::string name;
};
using Statement = std::variant<Reply, ShowDatabases, CreateDatabase>;

Statement understand_query(const QueryRequest& request, std::string_view form);

// As InfluxDB 1.8 reads a bucket's name.
void split_bucket(WriteRequest& request);

}  // namespace spillway
