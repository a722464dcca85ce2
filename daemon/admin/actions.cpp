#include "admin/actions.hpp"

#include <future>

#include "base/json.hpp"
#include "database/replay.hpp"

namespace spillway {
namespace {

constexpr auto result_names = std::to_array<Named<FlushResult::Kind>>({
    {"flushed", FlushResult::Kind::flushed},
    {"failed", FlushResult::Kind::failed},
    {"blocked", FlushResult::Kind::blocked},
});

}  // namespace

AdminReply AdminReply::error(int status, std::string_view message) {
  return {status, to_text({{"error", message}})};
}

AdminReply flush_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop) {
  std::vector<std::future<FlushResult>> results;
  for (const auto& database : databases) {
    const auto result = std::make_shared<std::promise<FlushResult>>();
    results.push_back(result->get_future());
    database->flush([result](const FlushResult& outcome) { result->set_value(outcome); });
  }

  int status = 200;
  Json json = Json::object();
  for (std::size_t index = 0; index < results.size(); ++index) {
    while (results[index].wait_for(50ms) != std::future_status::ready) {
      if (stop) return AdminReply::error(503, "the admin endpoint is closing");
    }
    const auto [kind, message] = results[index].get();
    json[databases[index]->name()] = {{"result", name_of(result_names, kind)}, {"message", message}};
    if (kind != FlushResult::Kind::flushed) status = 502;
  }
  return {status, to_text({{"databases", json}}, 2)};
}

AdminReply replay_dead_letters(Database& database) {
  static std::mutex replaying;
  const std::unique_lock lock(replaying, std::try_to_lock);
  if (!lock) return AdminReply::error(409, "another replay is under way");
  const auto [replayed, remaining, problem, invalid] = replay(database);
  Json json{{"replayed", replayed}, {"remaining", remaining}, {"invalid", invalid}};
  if (!problem.empty()) json["error"] = problem;
  return {problem.empty() ? 200 : 503, to_text(json, 2)};
}

}  // namespace spillway
