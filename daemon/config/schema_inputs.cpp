#include <set>

#include "base/text.hpp"
#include "config/schema.hpp"
#include "protocol/added_tags.hpp"

namespace spillway {
namespace {

Kind<std::string> tag_text() {
  return {[](const std::string& value) {
            const std::string_view fault = tag_text_fault(value);
            if (!fault.empty()) throw std::runtime_error(std::string(fault));
            return value;
          },
          std::identity()};
}

std::vector<std::string> database_names(const Config& config) {
  std::set<std::string> names;
  for (const DatabaseConfig& database : config.databases) names.insert(database.name_for_senders());
  return {std::from_range, names};
}

void read_database_names(Section& section, const std::string& key, const Config& config,
                         std::vector<std::string>& names) {
  section.read(key, names, name_among(database_names(config), "database"));
  if (std::set(std::from_range, names).size() < names.size()) {
    section.fault(key, "names a database twice");
  }
}

void forbid(Section& section, std::initializer_list<const char*> keys, const std::string& cause) {
  for (const char* key : keys) {
    if (section.has(key)) section.fault(key, cause);
  }
}

void read_listener_tls(Section& section, ListenerTls& tls) {
  read_tls(section, tls.files);
  if (tls.files.cert_file.empty() || tls.files.key_file.empty()) return;
  tls.loaded = tls.loaded.renewed(tls.files);
  if (!tls.loaded.context) section.fault("cert_file", "is of no use: " + tls.loaded.error);
}

TokenConfig read_token(Section& section) {
  TokenConfig token;
  section.read("token", token.secret);
  if (!section.has("token_file")) section.require("token", "is required, or else token_file");
  if (section.has("token_file")) section.require("token_file");
  section.require("databases", "is required; write [\"*\"] for all of them");
  section.read("databases", token.databases, text());
  return token;
}

void read_transport_keys(Section& section, ListenerConfig& listener) {
  if (listener.listen.tls) {
    section.section("tls", [&](Section& tls) { read_listener_tls(tls, listener.tls); });
  } else {
    forbid(section, {"tls"}, "is only for https:// and tls:// listeners");
  }
  if (listener.listen.is_datagram()) {
    section.allow("max_connections");  // Handy in a mapping that listeners share.
  } else {
    section.read("max_connections", listener.max_connections, number(1, 1'000'000));
  }
  if (listener.listen.is_unix()) {
    section.read("mode", listener.mode, file_mode());
    section.read("group", listener.group, group());
  } else {
    section.allow("mode");
    forbid(section, {"group"}, "is only for unix:// and unixgram:// listeners");
  }
  if (listener.listen.transport == Transport::http) {
    section.read("max_body_bytes", listener.max_body_bytes, bytes(1, 1_GiB));
    section.read("sync_timeout_ms", listener.sync_timeout, millis(1ms));
    section.read("token", listener.token);
    // An empty list must not leave the listener open to all.
    if (section.has("tokens")) section.require("tokens", "must list at least one token");
    section.list("tokens", [&](Section& part) { listener.tokens.push_back(read_token(part)); });
  } else {
    forbid(section, {"max_body_bytes", "sync_timeout_ms", "token", "token_file", "tokens"},
           "is only for http:// and https:// listeners");
  }
}

ListenerConfig read_listener(Section& section, const Config& config, const StringMap& tags) {
  ListenerConfig listener{.tags = tags};
  section.require("listen");
  section.read("listen", listener.listen, address(section));
  const bool is_fixed = listener.listen.is_unix() || listener.listen.port != 0;
  if (is_fixed && std::ranges::contains(config.listeners, listener.listen, &ListenerConfig::listen)) {
    section.fault("listen", "is the address of an earlier listener");
  }

  read_database_names(section, "database", config, listener.databases);
  listener.token_is_confined = !listener.databases.empty();
  const std::vector<std::string> known = database_names(config);
  if (listener.databases.empty() && known.size() == 1) {
    listener.databases = known;
    section.show("database", listener.databases.front());
  }
  const bool has_choice = known.size() > 1 || (known.empty() && !config.database_template.empty());
  if (has_choice && listener.listen.transport != Transport::http) {
    section.require("database", "is required unless there is exactly one database");
  }

  section.read("precision", listener.rules.precision, choice<Precision>({std::from_range, precision_names}));
  section.read("max_line_bytes", listener.rules.max_line_bytes, bytes(1, 32_MiB));
  section.read("tags", listener.tags, tag_text(), tag_text());
  read_transport_keys(section, listener);
  return listener;
}

// It takes any line that some listener would.
ListenerConfig send_listener(const Config& config, const StringMap& tags) {
  ListenerConfig listener{.rules = {.max_line_bytes = 0}, .tags = tags};
  for (const ListenerConfig& other : config.listeners) {
    listener.rules.max_line_bytes = std::max(listener.rules.max_line_bytes, other.rules.max_line_bytes);
  }
  if (std::vector<std::string> known = database_names(config); known.size() == 1) {
    listener.databases = std::move(known);
  }
  return listener;
}

LineMatch read_match(Section& section) {
  LineMatch match;
  if (section.has("measurement") && !section.has_scalar("measurement")) {
    section.require("measurement", "must list at least one pattern, or be left out");
  }
  section.read("measurement", match.measurements, text());
  if (match.measurements.empty()) section.show("measurement", "*");
  section.each_key("tag", tag_text(), [&](Section& tags, const std::string& key) {
    tags.read(key, match.tags[key], tag_text());
  });
  return match;
}

// An edit changes lines for good, so a slip must not make it match all of them, or none.
void check_patterns(Section& section, const std::string& key, const std::vector<std::string>& patterns) {
  if (section.mentions(key)) section.require(key, "must list at least one pattern, or be left out");
  if (section.has_scalar(key) && !patterns.empty() && patterns.front().contains(',')) {
    section.fault(key, "holds a comma; write a list as [a, b], and a name with a comma as [\"a,b\"]");
  }
}

EditRule read_edit(Section& section) {
  EditRule edit{.match = read_match(section)};
  section.read("drop_tags", edit.drop_tags, tag_text());
  section.read("drop_fields", edit.drop_fields, tag_text());
  section.each_key("cast", tag_text(), [&](Section& casts, const std::string& field) {
    ColumnType& type = edit.casts[field] = ColumnType::floating;
    casts.read(field, type, choice<ColumnType>({std::from_range, cast_names}));
  });
  check_patterns(section, "measurement", edit.match.measurements);
  check_patterns(section, "drop_tags", edit.drop_tags);
  check_patterns(section, "drop_fields", edit.drop_fields);
  for (const char* key : {"tag", "cast"}) {
    if (section.mentions(key)) section.require(key, "cannot be empty");
  }
  if (std::ranges::none_of(std::array{"drop_tags", "drop_fields", "cast"},
                           [&](const char* key) { return section.mentions(key); })) {
    section.fault("", "needs drop_tags, drop_fields or cast");
  }
  return edit;
}

RouteConfig read_route(Section& section, const Config& config) {
  RouteConfig route{.match = read_match(section)};
  if (!section.has("to")) section.fault("to", "is required; write [] to drop the lines");
  read_database_names(section, "to", config, route.to);
  if (route.to.empty() && section.has_scalar("to")) section.require("to");
  if (route.to.empty()) section.show("to", "(dropped)");
  return route;
}

}  // namespace

void read_inputs(Section& root, Config& config) {
  StringMap tags;
  root.read("tags", tags, tag_text(), tag_text());
  root.require("listeners");
  root.list("listeners",
            [&](Section& part) { config.listeners.push_back(read_listener(part, config, tags)); });
  config.send_listener = send_listener(config, tags);
  root.list("edits", [&](Section& part) { config.edits.push_back(read_edit(part)); });
  root.list("routes", [&](Section& part) { config.routes.push_back(read_route(part, config)); });
}

}  // namespace spillway
