#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"
#include "support/process.hpp"
#include "support/socket.hpp"

namespace spillway::test {

/// A real InfluxDB 1.x with its own port and data, both of which outlast a stop.
class InfluxDb {
 public:
  /// Starts it and creates the databases. `settings` are its INFLUXDB_* variables.
  explicit InfluxDb(const std::vector<std::string>& databases = {"metrics"}, Environment settings = {});

  void start();
  void stop();

  std::string url() const { return "http://" + port_.authority(); }

  /// The result of one InfluxQL statement, with times in nanoseconds. Throws if it failed.
  Json query(const std::string& statement, const std::string& database = "metrics") const;
  /// The rows of the first series as compact JSON: `[[1,"a"],[2,"b"]]`, or `[]`.
  std::string rows(const std::string& statement, const std::string& database = "metrics") const;
  /// How many points of `measurement` have the field `v`.
  std::int64_t count(const std::string& measurement, const std::string& database = "metrics") const;

 private:
  TempDirectory data_;
  Socket port_ = Socket::bind("tcp://127.0.0.1:0");
  Environment settings_;
  std::optional<Process> process_;
};

}  // namespace spillway::test
