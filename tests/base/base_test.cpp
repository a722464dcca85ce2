#include <doctest/doctest.h>

#include <random>

#include "base/authorization.hpp"
#include "base/gzip.hpp"
#include "base/secret.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillway::test {
namespace {

TEST_CASE("text cannot forge a log line or steer a terminal") {
  CHECK(printable("é\n\x1B[2J\xC2\x9B") == "é\\x0a\\x1b[2J\\u009b");
  CHECK(printable("a\xFF") == "a\\xff");
}

TEST_CASE("a token is found in each form that clients send") {
  const Secret token = Secret::literal("to:ken");
  for (const char* header :
       {"Token to:ken", "bearer to:ken", "Token me:to:ken", "Basic bWU6dG86a2Vu", "Basic OnRvOmtlbg=="}) {
    CHECK(carries_token(header, token.reveal()));
  }
  for (const char* header :
       {"", "Token", "Token ken", "Token to:kens", "Digest to:ken", "Basic to:ken", "Basic ===="}) {
    CHECK_FALSE(carries_token(header, token.reveal()));
  }
  CHECK_FALSE(carries_token("Token ", ""));
}

TEST_CASE("property: gzip members of any text come back whole, however they are cut") {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string text(random() % (round % 4 == 0 ? 300'000 : 300), ' ');
    for (char& byte : text) byte = static_cast<char>(random() % (round % 3 == 0 ? 256 : 2));
    ByteBuffer member;
    gzip(text, member);
    const std::string stream = std::string(member.view()).append(member.view());

    Gunzip gunzip;
    ByteBuffer out;
    for (std::string_view rest = stream; !rest.empty();) {
      std::string_view piece = rest.substr(0, 1 + random() % (1 + rest.size() / 3));
      rest.remove_prefix(piece.size());
      REQUIRE(gunzip.inflate(piece, out, 1_GiB));
    }
    REQUIRE(gunzip.complete());
    REQUIRE(out.view() == text + text);
  }
}

TEST_CASE("inflating stops soon after the limit") {
  ByteBuffer bomb;
  gzip(std::string(8_MiB, '0'), bomb);
  std::string_view input = bomb.view();
  ByteBuffer out;
  CHECK(Gunzip().inflate(input, out, 1_KiB));
  CHECK(out.size() < 1_MiB);
}

}  // namespace
}  // namespace spillway::test
