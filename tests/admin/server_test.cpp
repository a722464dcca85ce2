#include "admin/server.hpp"

#include <doctest/doctest.h>

#include <atomic>

#include "base/text.hpp"
#include "support/http.hpp"

namespace spillway {
namespace {

struct Serving {
  Serving() { server.start(); }

  test::Response get(const std::string& path, const test::Headers& headers = {}) const {
    return test::http_call("GET", server.address().text(), path, {}, headers);
  }

  Snapshot snapshot{.reload = {.last_error = Failure{.message = "private"}}, .log_lines_dropped = 7};
  std::atomic<const char*> stuck_loop = "";
  std::atomic<bool> is_ready = true;
  AdminServer server{{Transport::http, "127.0.0.1", 0},
                     {.snapshot = [this] { return snapshot; },
                      .databases = [] { return std::vector<std::shared_ptr<Database>>(); },
                      .is_ready = [this] { return is_ready.load(); },
                      .stuck_loop = [this] { return stuck_loop.load(); }}};
};

TEST_CASE_FIXTURE(Serving, "/healthz fails only for a loop that has stopped, and names it") {
  is_ready = false;
  CHECK(get("/healthz").status == 200);
  CHECK(get("/readyz").status == 503);
  stuck_loop = "sender";
  CHECK(get("/healthz").status == 503);
  CHECK(get("/healthz").body.contains("sender"));
}

TEST_CASE_FIXTURE(Serving, "dropped log lines show in /stats, and as a counter in /metrics") {
  CHECK(get("/stats").body.contains("\"log_lines_dropped\": 7"));
  CHECK(get("/metrics")
            .body.contains("spillway_log_lines_dropped_total counter\nspillway_log_lines_dropped_total 7\n"));
}

TEST_CASE_FIXTURE(Serving, "the page's files are served by name, and every answer restrains a browser") {
  CHECK(get("/").headers.at("content-type") == "text/html; charset=utf-8");
  CHECK(get("/page/main.js").headers.at("content-type") == "text/javascript; charset=utf-8");
  CHECK(get("/page/../server.cpp").status == 404);
  for (const char* path : {"/", "/page/main.js", "/stats", "/missing"}) {
    CHECK(get(path).headers.at("content-security-policy").starts_with("default-src 'none';"));
    CHECK(get(path).headers.at("x-content-type-options") == "nosniff");
  }
}

TEST_CASE_FIXTURE(Serving, "a browser gets gzip, though it would take Brotli") {
  CHECK(get("/stats", {{"Accept-Encoding", "gzip, br"}}).headers.at("content-encoding") == "gzip");
}

TEST_CASE_FIXTURE(Serving, "a call that a proxy passes on, or that another site embeds, is not local") {
  const auto is_trusted = [&](const test::Headers& headers) {
    return get("/stats", headers).body.contains("private");
  };
  CHECK(is_trusted({{"Sec-Fetch-Site", "same-origin"}, {"Sec-Fetch-Dest", "empty"}}));
  CHECK(is_trusted({{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Dest", "document"}}));
  CHECK_FALSE(is_trusted({{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Dest", "image"}}));
  CHECK_FALSE(is_trusted({{"X-Forwarded-For", "192.0.2.1"}}));
  CHECK_FALSE(is_trusted({{"Forwarded", "for=192.0.2.1"}}));
}

TEST_CASE_FIXTURE(Serving, "a new token applies at once") {
  const test::Headers remote{{"Host", "metrics.example"}, {"Authorization", "Bearer sesame"}};
  CHECK_FALSE(get("/stats", remote).body.contains("private"));
  server.set_token(Secret::literal("sesame"));
  CHECK(get("/stats", remote).body.contains("private"));
}

}  // namespace
}  // namespace spillway
