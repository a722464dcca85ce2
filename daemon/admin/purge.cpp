#include "admin/purge.hpp"

#include "admin/ask_each.hpp"
#include "base/json.hpp"

namespace spillway {
namespace {

AdminReply purge_reply(std::span<const std::shared_ptr<Database>> databases,
                       std::span<const PurgeResult> results) {
  int status = 200;
  Json json = Json::object();
  for (std::size_t index = 0; index < results.size(); ++index) {
    const PurgeResult& result = results[index];
    Json& entry = json[databases[index]->name()] = {{"purged", result.purged}, {"unsure", result.unsure}};
    if (result.problem.empty()) continue;
    entry["error"] = result.problem;
    status = 503;
  }
  return {status, to_text({{"databases", json}}, 2)};
}

}  // namespace

AdminReply purge_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop) {
  return purge_reply(databases, ask_each<PurgeResult>(databases, &Database::purge, stop));
}

AdminReply preview_purge(std::span<const std::shared_ptr<Database>> databases) {
  std::vector<PurgeResult> results(databases.size());
  std::ranges::transform(databases, results.begin(), &Database::preview_purge);
  return purge_reply(databases, results);
}

}  // namespace spillway
