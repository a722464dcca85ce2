#include "admin/actions.hpp"

#include <future>

#include "base/json.hpp"
#include "database/replay.hpp"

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
  std::vector<std::future<Fate>> results;
  for (const auto& database : databases) {
    const auto result = std::make_shared<std::promise<Fate>>();
    results.push_back(result->get_future());
    database->flush([result](const Fate& outcome) { result->set_value(outcome); });
  }

  int status = 200;
  Json json = Json::object();
  for (std::size_t index = 0; index < results.size(); ++index) {
    while (results[index].wait_for(50ms) != std::future_status::ready) {
      if (stop) return AdminReply::error(503, "the admin endpoint is closing");
    }
    const Fate fate = results[index].get();
    json[databases[index]->name()] = {{"result", flush_result(fate)}, {"message", fate.message}};
    if (flush_result(fate) != "flushed") status = 502;
  }
  return {status, to_text({{"databases", json}}, 2)};
}

AdminReply replay_dead_letters(std::span<const std::shared_ptr<Database>> replicas) {
  static std::mutex replaying;
  const std::unique_lock lock(replaying, std::try_to_lock);
  if (!lock) return AdminReply::error(409, "another replay is under way");
  ReplayResult total;
  auto& [replayed, remaining, problem, invalid] = total;
  for (const auto& replica : replicas) {
    const ReplayResult result = replay(*replica);
    replayed += result.replayed;
    remaining += result.remaining;
    invalid += result.invalid;
    if (problem.empty()) problem = result.problem;
  }
  Json json{{"replayed", replayed}, {"remaining", remaining}, {"invalid", invalid}};
  if (!problem.empty()) json["error"] = problem;
  return {problem.empty() ? 200 : 503, to_text(json, 2)};
}

}  // namespace spillway
