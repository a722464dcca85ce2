#include "cli/export_comment.hpp"

#include "base/text.hpp"

namespace spillway::cli {

std::optional<ExportComment> ExportComment::read(std::string_view comment) {
  comment = trim(comment.substr(1));
  if (comment == "DDL") return {{.kind = Kind::ddl}};
  if (comment == "DML") return {{.kind = Kind::dml}};
  if (skip_prefix(comment, "CONTEXT-DATABASE:")) return {{Kind::database, trim(comment)}};
  if (skip_prefix(comment, "CONTEXT-RETENTION-POLICY:")) return {{Kind::retention_policy, trim(comment)}};
  return std::nullopt;
}

}  // namespace spillway::cli
