#include "admin/sending.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "base/json.hpp"

namespace spillway {

Piece piece_in(const httplib::Request& request) {
  const std::string unit = request.has_param("precision") ? request.get_param_value("precision") : "unset";
  const std::optional<Precision> precision = value_named(precision_names, unit);
  if (!precision) throw RefusedCall(400, "precision must be ns, us, ms, s, auto or unset");
  return {.database = request.get_param_value("database"),
          .retention_policy = request.get_param_value("retention_policy"),
          .precision = *precision,
          .sender = request.remote_addr.empty() ? "spillway send"
                                                : fmt::format("{} (spillway send)", request.remote_addr),
          .text = request.body};
}

AdminReply reply_for(const PieceOutcome& outcome) {
  Json json{{"bytes", outcome.bytes},    {"lines", outcome.lines},
            {"routed", outcome.routed},  {"repaired", outcome.repaired},
            {"skipped", Json::object()}, {"max_line_bytes", outcome.max_line_bytes}};
  for (std::size_t reason = 0; reason < reason_names.size(); ++reason) {
    if (const std::uint64_t lines = outcome.skipped.at(reason)) {
      json["skipped"][reason_names.at(reason)] = lines;
    }
  }
  if (!outcome.obstacle.empty()) json[outcome.status == 200 ? "waiting" : "error"] = outcome.obstacle;
  return {outcome.status, to_text(json)};
}

}  // namespace spillway
