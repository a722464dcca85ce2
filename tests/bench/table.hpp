#pragma once

#include <string>
#include <vector>

namespace spillway::bench {

// A Markdown table on standard output. Rows appear as they are measured; a table without one prints nothing.
class Table {
 public:
  Table(std::string title, std::vector<std::string> columns);
  void add(const std::vector<std::string>& cells);

 private:
  void print(const std::vector<std::string>& cells) const;

  std::string title_;
  std::vector<std::string> columns_;
  bool begun_ = false;
};

// Three significant digits, and no exponent. A whole number is given in full, and NaN as a dash.
std::string figure(double value);

}  // namespace spillway::bench
