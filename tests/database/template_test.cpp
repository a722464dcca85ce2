#include <doctest/doctest.h>

#include "database/registry_template.hpp"

namespace spillway {
namespace {

TEST_CASE("the template inherits a spool only if its lines would go where they were meant to") {
  const DatabaseSpec heir = from_template({.connection = {.name = "west"}}, "app/week", "week");
  CHECK(may_inherit(heir, heir.owner()));
  CHECK(may_inherit(heir, {"west", "app/week", std::nullopt}));
  CHECK(may_inherit(heir, {.template_policy = "week"}));  // As version 0.1 left it.

  CHECK_FALSE(may_inherit(heir, {"east", "app/week", "week"}));
  CHECK_FALSE(may_inherit(heir, {"east", "app/week", std::nullopt}));
  CHECK_FALSE(may_inherit(heir, {"west", "other", std::nullopt}));
  CHECK_FALSE(may_inherit(heir, {"west", "app/week", ""}));
  CHECK_FALSE(may_inherit(heir, {}));
}

TEST_CASE("which template databases hold a place") {
  const Instant now = Instant() + 1h;
  Usage usage{.opened = now - 1min, .last_named = now - Usage::grace};
  DatabaseStats stats;
  PlaceUse expected = PlaceUse::holds_a_place;
  SUBCASE("empty and idle") {
    expected = PlaceUse::can_be_closed;
  }
  SUBCASE("empty, but just named") {
    usage.last_named = now - 1s;
  }
  SUBCASE("empty, but a request is under way") {
    usage.is_leased = true;
  }
  SUBCASE("empty and idle, with dead letters") {
    SUBCASE("that were refused") {
      stats.dead_letters = 1;
    }
    SUBCASE("that are unsure") {
      stats.dead_letters_unsure = 1;
    }
    SUBCASE("that are invalid") {
      stats.dead_letters_invalid = 1;
    }
    expected = PlaceUse::keeps_lines;
  }
  SUBCASE("with lines") {
    stats.lines_pending = 1;
    SUBCASE("in an outage") {
      stats.state = WriterState::retrying;
    }
    SUBCASE("misconfigured, and still written to") {
      stats.state = WriterState::misconfigured;
      usage.last_named = now;
      expected = PlaceUse::keeps_lines;
    }
    SUBCASE("misconfigured, and large in memory") {
      stats.state = WriterState::misconfigured;
      stats.spool_bytes = 1_MiB;
      usage.on_disk = false;
    }
    SUBCASE("from an earlier run, and not yet tried") {
      usage.last_named.reset();
      expected = PlaceUse::keeps_lines;
    }
  }
  CHECK(place_use_of(usage, stats, now) == expected);
}

}  // namespace
}  // namespace spillway
