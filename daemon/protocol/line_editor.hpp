#pragma once

#include "base/byte_buffer.hpp"
#include "protocol/added_tags.hpp"
#include "protocol/line_filter.hpp"

namespace spillway {

// Gives a line its configured tags, and then applies each edit that matches it. It holds the scratch space,
// so it is for one thread.
class LineEditor {
 public:
  enum class Outcome { kept, no_field_left, cast_failed };

  explicit LineEditor(std::span<const EditRule> rules, const std::map<std::string, std::string>& tags = {});

  Outcome edit(const Line& line);

  // Valid until the next edit(), and as long as the line that it was given. A line that is not kept has only
  // gained its tags.
  const Line& line() const { return *line_; }
  // Why it was not kept.
  std::string_view cause() const { return cause_; }

  static constexpr std::string_view no_field_left = "an edit left no field";

 private:
  struct Cast {
    Patterns key;
    ColumnType to{};
  };
  struct Edit {
    LineFilter filter;
    Patterns drop_tags;
    Patterns drop_fields;
    std::vector<Cast> casts;  // The first that matches applies.
  };
  // A line that is being put together.
  struct Draft {
    const Line& finish(std::string_view time);

    ByteBuffer body;
    std::vector<std::uint32_t> marks;  // See Tags.
    Line line;
  };

  const Line& add_tags(const Line& line);
  static void write_series(const Edit& edit, const Line& line, Draft& draft);
  Outcome write_fields(const Edit& edit, const Line& line, Draft& draft);

  AddedTags tags_;
  std::vector<Edit> edits_;
  Draft tagged_;
  std::array<Draft, 2> drafts_;  // Each edit reads one and writes the other.
  const Line* line_ = nullptr;
  std::string cause_;
};

}  // namespace spillway
