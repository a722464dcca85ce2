#pragma once

#include <optional>
#include <string_view>

#include "protocol/timestamp.hpp"

namespace spillway::cli {

// A comment that gives an InfluxDB export its structure. Only the part after "# DDL" is not line protocol.
//     # DDL
//     CREATE DATABASE metrics WITH NAME autogen
//     # DML
//     # CONTEXT-DATABASE:metrics
//     # CONTEXT-RETENTION-POLICY:autogen
//     cpu,host=a idle=99 1700000000000000000
struct ExportComment {
  enum class Kind { ddl, dml, database, retention_policy };

  // Nothing for any other comment.
  static std::optional<ExportComment> read(std::string_view comment);

  bool names_target() const { return kind == Kind::database || kind == Kind::retention_policy; }

  Kind kind = Kind::dml;
  std::string_view name;  // Of the database or the policy. It points into the comment.
};

// An export is in nanoseconds, even where a time looks like seconds. Only --precision says otherwise.
inline Precision export_precision(Precision option) {
  return option == Precision::unset ? Precision::ns : option;
}

}  // namespace spillway::cli
