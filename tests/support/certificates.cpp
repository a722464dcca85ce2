#include "support/certificates.hpp"

namespace spillway::test {

Certificates::Certificates() {
  make("ca", {});
  make("other-ca", {});
  issue("server", "IP:127.0.0.1");
  issue("renewed-server", "IP:127.0.0.1");
  issue("other-server", "DNS:other.test");
  issue("client", "DNS:client.test");
}

UpstreamOptions Certificates::server(const std::string& name, const std::string& client_ca_file) const {
  return {.cert_file = *this / (name + ".pem"),
          .key_file = *this / (name + ".key"),
          .client_ca_file = client_ca_file};
}

std::string Certificates::keys_of(const std::string& name) const {
  return "cert_file: " + *this / (name + ".pem") + ", key_file: " + *this / (name + ".key");
}

void Certificates::make(const std::string& name, const Command& more) const {
  Command command{"openssl", "req", "-x509", "-noenc", "-newkey", "ed25519", "-subj", "/CN=" + name};
  command.insert(command.end(), {"-out", *this / (name + ".pem"), "-keyout", *this / (name + ".key")});
  command.append_range(more);
  run_checked(command);
}

void Certificates::issue(const std::string& name, const std::string& subject) const {
  make(name, {"-CA", *this / "ca.pem", "-CAkey", *this / "ca.key", "-addext", "subjectAltName=" + subject});
}

const Certificates& certificates() {
  static const Certificates made_once;
  return made_once;
}

}  // namespace spillway::test
