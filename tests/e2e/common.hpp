#pragma once

#include <doctest/doctest.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include "support/daemon.hpp"
#include "support/fake_upstream.hpp"

namespace spillway::test {

inline constexpr std::size_t mebibyte = 1024 * 1024;

/// A database key under which only size, a flush or a stop sends anything.
inline const std::string no_timer = "flush_interval_ms: 3600000";

/// Equals any text that holds `part`, so that a failed check prints both.
struct Containing {
  std::string part;

  bool operator==(const std::string& text) const { return text.contains(part); }
  friend std::ostream& operator<<(std::ostream& out, const Containing& self) {
    return out << "... " << self.part << " ...";
  }
};

/// Sends to the first listener, and waits until the database `metrics` has all of it.
void enqueue(const Daemon& daemon, const Lines& lines);

/// These wait until `metrics` has nothing pending, and until it has no more room.
void drain(const Daemon& daemon);
void wait_until_full(const Daemon& daemon);

/// A server that refuses the whole of any request that holds `part`.
Script refusing(const std::string& part, const Answer& refusal);

/// The records in the dead letter files of `metrics`.
std::vector<Json> dead_letters(const Daemon& daemon);
Lines dead_lines(const Daemon& daemon);

/// Keeps the first of each line, for where the daemon may send a line again.
Lines without_repeats(const Lines& lines);

/// Gives the daemon a disk of 2 MiB for its state, and then runs `script`.
ProcessOptions on_small_disk(const std::string& script = {});

/// Distinct points of about 1 KiB. They hardly compress, so a spool that they fill stays full.
Lines wide_lines(std::size_t count);

/// Passes the socket in, as systemd does.
ProcessOptions activated_by(const Socket& socket);

/// A valid point of exactly `size` bytes.
std::string line_of_size(std::size_t size);

}  // namespace spillway::test

template <>
struct doctest::StringMaker<spillway::test::Lines> {
  static String convert(const spillway::test::Lines& lines);
};
