#pragma once

#include "support/fake_upstream.hpp"
#include "support/process.hpp"

namespace spillway::test {

/// NAME.pem and NAME.key for two private authorities, `ca` and `other-ca`, and for those that the first
/// vouches for: `server` and `renewed-server` at 127.0.0.1, `other-server` and `client`.
class Certificates {
 public:
  Certificates();

  std::string operator/(std::string_view file) const { return directory_ / file; }

  UpstreamOptions server(const std::string& name, const std::string& client_ca_file = {}) const;
  /// The keys `cert_file` and `key_file`, in flow style.
  std::string keys_of(const std::string& name) const;

 private:
  void make(const std::string& name, const Command& more) const;
  void issue(const std::string& name, const std::string& subject) const;

  TempDirectory directory_;
};

/// Made once for all tests.
const Certificates& certificates();

}  // namespace spillway::test
