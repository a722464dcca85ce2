#include "support/influxdb.hpp"

#include <csignal>
#include <stdexcept>

#include "support/http.hpp"

namespace spillway::test {

InfluxDb::InfluxDb(const std::vector<std::string>& databases, Environment settings)
    : settings_(std::move(settings)) {
  settings_.insert({{"INFLUXDB_REPORTING_DISABLED", "true"},
                    {"INFLUXDB_MONITOR_STORE_ENABLED", "false"},
                    {"INFLUXDB_HTTP_LOG_ENABLED", "false"},
                    {"INFLUXDB_BIND_ADDRESS", "127.0.0.1:0"},
                    {"INFLUXDB_HTTP_BIND_ADDRESS", port_.authority()},
                    {"INFLUXDB_META_DIR", data_ / "meta"},
                    {"INFLUXDB_DATA_DIR", data_ / "data"},
                    {"INFLUXDB_DATA_WAL_DIR", data_ / "wal"}});
  start();
  for (const std::string& name : databases) query("CREATE DATABASE \"" + name + "\"");
}

void InfluxDb::start() {
  process_.emplace(Command{server_binary("influxd"), "-config", "/dev/null"},
                   ProcessOptions{.environment = settings_});
  wait_until("InfluxDB to start", [this] {
    if (!process_->running()) throw std::runtime_error("InfluxDB did not start:\n" + process_->errors());
    return http_call("GET", url(), "/ping").status == 204;
  });
}

void InfluxDb::stop() {
  process_->signal(SIGTERM);
  process_->wait();
}

Json InfluxDb::query(const std::string& statement, const std::string& database) const {
  const Response response =
      http_call("POST", url(), "/query?epoch=ns&db=" + url_encode(database) + "&q=" + url_encode(statement));
  if (response.status != 200 || Json(response.body).has("results/0/error")) {
    throw std::runtime_error(statement + ": " + response.body);
  }
  return Json(response.body)["results/0"];
}

std::string InfluxDb::rows(const std::string& statement, const std::string& database) const {
  const Json result = query(statement, database);
  return result.has("series") ? result["series/0/values"].dump() : "[]";
}

std::int64_t InfluxDb::count(const std::string& measurement, const std::string& database) const {
  const Json result = query("SELECT count(v) FROM \"" + measurement + "\"", database);
  return result.has("series") ? result["series/0/values/0/1"].number() : 0;
}

}  // namespace spillway::test
