#pragma once

#include <memory>

#include "support/fake_upstream.hpp"

namespace spillway::test {

/// The network side of `FakeUpstream`: one thread that serves HTTP or HTTPS for as long as this lives.
/// Built on Beast, because cpp-httplib's server can neither reset a connection nor drop a hung one.
class ScriptedServer {
 public:
  ScriptedServer(const Socket& bound, const UpstreamOptions& options, Script script);
  ~ScriptedServer();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace spillway::test
