#pragma once

#include <string>

#include "bench/relay.hpp"
#include "support/daemon.hpp"

namespace spillway::bench {

// A spillway binary, and how the benchmark runs it.
struct Build {
  std::string binary;
  Settings settings;

  // Whether `spillway check` accepts this configuration.
  bool accepts(const std::string& yaml) const;
};

// The default settings, with one listener and one database. `database` is added keys in flow style.
std::string default_configuration(const std::string& upstream_url, const std::string& database = {},
                                  Transport transport = Transport::tcp);

// Makes a call to the admin endpoint, and leaves its answer unread.
test::Socket begin_watching(const std::string& admin_address, const std::string& target);

class Spillway : public Relay {
 public:
  Spillway(const Build& build, const std::string& yaml, test::ProcessOptions options = {});
  // Ends it as the other relays are ended. A crash before this has already failed the row.
  ~Spillway() noexcept override;

  test::Process& process() override { return daemon_.process(); }
  std::string address() const override { return address_; }
  std::string admin_address() const override { return daemon_.admin_address(); }
  void flush() override { daemon_.admin("POST", "/flush"); }

  pid_t pid() { return process().pid(); }
  std::string state_directory() const { return daemon_.path("state"); }
  // A counter of the first database, or NaN if this build has none of that name.
  double counter(const std::string& path) const;

 private:
  test::Daemon daemon_;
  std::string address_ = daemon_.address();
};

}  // namespace spillway::bench
