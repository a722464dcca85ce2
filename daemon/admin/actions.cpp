#include "admin/actions.hpp"

#include "admin/ask_each.hpp"
#include "base/json.hpp"

namespace spillway {
namespace {

std::string_view flush_result(const Fate& fate) {
  if (fate.stage == Fate::Stage::blocked) return "blocked";
  return fate.stage == Fate::Stage::failed || fate.reason ? "failed" : "flushed";
}

}  // namespace

AdminReply AdminReply::error(int status, std::string_view message) {
  return {status, to_text({{"error", message}})};
}

AdminReply flush_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop) {
  const std::vector<Fate> results = ask_each<Fate>(databases, &Database::flush, stop);
  int status = 200;
  Json json = Json::object();
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Fate& fate = results[index];
    json[databases[index]->name()] = {{"result", flush_result(fate)}, {"message", fate.message}};
    if (flush_result(fate) != "flushed") status = 502;
  }
  return {status, to_text({{"databases", json}}, 2)};
}

AdminReply replay_dead_letters(std::span<const std::shared_ptr<Database>> replicas,
                               const ReplayOptions& options) {
  static std::mutex replaying;
  const std::unique_lock lock(replaying, std::try_to_lock);
  if (!lock) return AdminReply::error(409, "another replay is under way");
  ReplayResult total;
  auto& [letters, remaining, problem] = total;
  for (const auto& replica : replicas) {
    const ReplayResult result = replay(*replica, options);
    letters += result.letters;
    remaining += result.remaining;
    if (problem.empty()) problem = result.problem;
  }
  Json json{{"replayed", letters.replayed},
            {"remaining", remaining},
            {"invalid", letters.invalid},
            {"unmatched", letters.unmatched},
            {"over_series_limit", letters.over_series_limit},
            {"edit_failed", letters.edit_failed},
            {"dropped", letters.dropped}};
  if (!problem.empty()) json["error"] = problem;
  return {problem.empty() ? 200 : 503, to_text(json, 2)};
}

}  // namespace spillway
