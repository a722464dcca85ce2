#include "protocol/line_editor.hpp"

#include <fmt/core.h>

#include "protocol/cast.hpp"

namespace spillway {
namespace {

constexpr std::size_t quoted_key_bytes = 100;

// Copies a text with some parts left out, in as few pieces as it can.
class Splicer {
 public:
  Splicer(const char* start, ByteBuffer& out) : uncopied_(start), out_(out) {}

  void leave_out(const char* from, const char* to) {
    copy_up_to(from);
    uncopied_ = to;
  }
  void copy_up_to(const char* end) {
    out_.append({uncopied_, end});
    uncopied_ = end;
  }

 private:
  const char* uncopied_;
  ByteBuffer& out_;
};

// "temp" goes before "temp*", and that before "*".
auto vagueness(const std::pair<std::string, ColumnType>& cast) {
  return std::tuple(cast.first.contains('*'), -std::ssize(cast.first), cast.first);
}

}  // namespace

LineEditor::LineEditor(std::span<const EditRule> rules, const std::map<std::string, std::string>& tags)
    : tags_(tags) {
  for (const EditRule& rule : rules) {
    Edit& edit = edits_.emplace_back(Edit{LineFilter(rule.match), Patterns::for_names(rule.drop_tags),
                                          Patterns::for_names(rule.drop_fields)});
    std::vector<std::pair<std::string, ColumnType>> casts(rule.casts.begin(), rule.casts.end());
    std::ranges::sort(casts, {}, vagueness);
    for (const auto& [key, to] : casts) edit.casts.push_back({Patterns::for_names({key}), to});
  }
}

[[gnu::flatten]] LineEditor::Outcome LineEditor::edit(const Line& line) {
  const Line& unedited = tags_.bytes() > 0 ? add_tags(line) : line;
  line_ = &unedited;
  for (const Edit& edit : edits_) {
    if (!edit.filter.matches(*line_)) continue;
    Draft& draft = line_ == &drafts_.front().line ? drafts_.back() : drafts_.front();
    write_series(edit, *line_, draft);
    if (const Outcome outcome = write_fields(edit, *line_, draft); outcome != Outcome::kept) {
      line_ = &unedited;
      return outcome;
    }
    line_ = &draft.finish(line.time);
  }
  return Outcome::kept;
}

const Line& LineEditor::add_tags(const Line& line) {
  ByteBuffer& body = tagged_.body;
  body.clear();
  char* const start = body.extend(line.body.size() + tags_.bytes()).data();
  body.truncate(tags_.write(line, start) - start);

  tagged_.marks.clear();
  const auto mark_end_of = [&](std::string_view part) {
    tagged_.marks.push_back(static_cast<std::uint32_t>(part.end() - start));
  };
  std::string_view series =
      body.view().substr(0, body.size() - (line.body.end() - line.tags.start(line.tags.size())));
  for (mark_end_of(take_name(series, ',')); !series.empty(); mark_end_of(take_name(series, ','))) {
    mark_end_of(take_name(series, '='));
  }
  return tagged_.finish(line.time);
}

// Up to the space before the fields, and with it.
void LineEditor::write_series(const Edit& edit, const Line& line, Draft& draft) {
  const Tags tags = line.tags;
  draft.body.clear();
  draft.marks.resize(2 * tags.size() + 1);
  std::uint32_t* mark = draft.marks.data();
  const char* origin = line.body.data();  // Each dropped tag moves it on, so that the later marks move back.
  Splicer series(origin, draft.body);
  for (std::size_t index = 0; index < tags.size(); ++index) {
    const std::string_view key = tags.key(index);
    if (edit.drop_tags.matches(key)) {
      series.leave_out(tags.start(index), tags.start(index + 1));
      origin += tags.start(index + 1) - tags.start(index);
    } else {
      *mark++ = static_cast<std::uint32_t>(key.begin() - 1 - origin);
      *mark++ = static_cast<std::uint32_t>(key.end() - origin);
    }
  }
  *mark++ = static_cast<std::uint32_t>(tags.start(tags.size()) - origin);
  draft.marks.resize(mark - draft.marks.data());
  series.copy_up_to(tags.start(tags.size()) + 1);
}

LineEditor::Outcome LineEditor::write_fields(const Edit& edit, const Line& line, Draft& draft) {
  const std::size_t series_bytes = draft.body.size();
  std::string_view rest = line.fields();
  const char* const end = rest.end();
  Splicer fields(rest.data(), draft.body);
  while (!rest.empty() && !(edit.drop_fields.empty() && edit.casts.empty())) {
    const auto [key, value] = take_field(rest);
    if (edit.drop_fields.matches(key)) {
      fields.leave_out(key.data(), rest.data());  // With its comma, unless it is the last.
      continue;
    }
    for (const Cast& cast : edit.casts) {
      if (!cast.key.matches(key)) continue;
      fields.leave_out(value.begin(), value.end());
      if (cast_value(value, cast.to, draft.body)) break;
      cause_ = fmt::format("the field \"{}\" cannot be cast to {}: it is not a {}number",
                           shorten(key, quoted_key_bytes), name_of(cast_names, cast.to),
                           cast.to == ColumnType::integer ? "whole " : "");
      return Outcome::cast_failed;
    }
  }
  fields.copy_up_to(end);
  if (draft.body.size() == series_bytes) {
    cause_ = no_field_left;
    return Outcome::no_field_left;
  }
  if (draft.body.view().ends_with(',')) draft.body.truncate(draft.body.size() - 1);
  return Outcome::kept;
}

const Line& LineEditor::Draft::finish(std::string_view time) {
  return line = {body.view(), time, {body.data(), marks}};
}

}  // namespace spillway
