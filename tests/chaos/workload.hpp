#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What is sent. A line is a function of its sender and its number, so the judge can rebuild any of them.
namespace spillway::test::chaos {

struct Source {
  std::string_view name;
  std::string_view database;
  std::string_view http_target;  ///< Empty for a socket.
  /// Sends thousands of lines at a time, most of them far from a bad one, so that a backlog builds which
  /// the daemon can send with several requests at once.
  bool floods = false;

  bool is_http() const { return !http_target.empty(); }
  bool is_stream() const { return name == "tcp" || name == "unix"; }
  bool may_drop() const { return name == "udp"; }
};

/// The database with `drop_oldest`.
inline constexpr std::string_view lossy_database = "lossy";
/// The database with two replicas. Only it goes to the second server.
inline constexpr std::string_view paired_database = "paired";

/// The sockets come first, in the order of their listeners. Each has a database that no other socket
/// writes to, which is what lets that database's counters say how many of its lines were spooled.
inline constexpr std::size_t socket_count = 4;
inline constexpr auto sources = std::to_array<Source>({
    {"tcp", "tcp"},
    {"unix", "unix"},
    {"udp", "udp"},
    {"unixgram", "unixgram"},
    {"v1", "tcp", "/write?db=tcp"},
    {"v2", "unix", "/api/v2/write?bucket=unix"},
    {"v3", "unix", "/api/v3/write_lp?db=unix&precision=nanosecond"},
    {"sync", "unixgram", "/write?db=unixgram&sync=true"},
    {"lossy", lossy_database, "/write?db=lossy", true},
    {"bulk", "templated_bulk", "/write?db=templated_bulk", true},
    {"light", "templated_light", "/write?db=templated_light"},
    {"paired", paired_database, "/write?db=paired", true},
});

struct LineId {
  std::size_t source = 0;
  std::size_t number = 0;
};

enum class Kind {
  plain,
  gauge,       ///< One of several values for the same point, with its tags in any order.
  text,        ///< Escapes, UTF-8 and a raw newline.
  untimed,     ///< The daemon adds the timestamp.
  conflict,    ///< The upstream drops it, and names its field and type.
  forbidden,   ///< The upstream drops it, and gives only a number.
  unparsable,  ///< The upstream drops it and quotes it.
};

Kind kind_of(LineId id);

/// The gauges of one source that share this number are values of the same point.
std::size_t point_of(LineId id);

/// Without a newline.
std::string line_text(LineId id);

/// What a line says that it is.
std::optional<LineId> identify(std::string_view line);

/// Cuts at the newlines that are outside strings.
std::vector<std::string_view> split_points(std::string_view body);

}  // namespace spillway::test::chaos
