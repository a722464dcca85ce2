#include "admin/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "base/text.hpp"

namespace spillway {
namespace {

using SameFindings = std::vector<const Finding*>;

std::string amount_in_words(std::uint64_t amount, std::string_view unit) {
  return fmt::format("{} {}{}", fmt::group_digits(amount), unit, amount == 1 ? "" : "s");
}

std::string age_in_words(Millis age) {
  if (age < 1min) return counted(age / 1s, "second");
  if (age < 2h) return counted(age / 1min, "minute");
  return age < 48h ? counted(age / 1h, "hour") : counted(age / 24h, "day");
}

// Senders can choose the names of databases, and advice gets pasted into a shell.
bool is_safe_argument(std::string_view name) {
  constexpr std::string_view marks = "_-./@";
  const auto is_plain = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.contains(c);
  };
  return !name.starts_with('-') && std::ranges::all_of(name, is_plain);
}

Problem as_problem(SameFindings findings) {
  std::ranges::sort(findings, [](const Finding* left, const Finding* right) {
    return std::tie(right->amount, left->name) < std::tie(left->amount, right->name);
  });
  const Finding& worst = *findings.front();
  const Symptom& symptom = *worst.symptom;
  const bool is_alone = findings.size() == 1;
  const bool of_listeners = worst.owner == Finding::Owner::listener;

  Problem problem{.severity = worst.severity(),
                  .kind = symptom.kind,
                  .subject = is_alone
                                 ? worst.name
                                 : amount_in_words(findings.size(), of_listeners ? "listener" : "database"),
                  .detail = worst.detail};
  std::uint64_t amount = 0;
  Millis age = worst.age;
  for (const Finding* finding : findings) {
    amount += finding->amount;
    age = worst.is_over ? std::min(age, finding->age) : std::max(age, finding->age);
    if (finding->owner == Finding::Owner::daemon) continue;
    (of_listeners ? problem.listeners : problem.databases).push_back(finding->name);
  }

  problem.summary = fmt::format(fmt::runtime(symptom.summary), fmt::arg("subject", problem.subject),
                                fmt::arg("amount", amount_in_words(amount, symptom.unit)),
                                fmt::arg("age", age_in_words(age)));
  if (worst.is_over) problem.summary += fmt::format(" That stopped {} ago.", age_in_words(age));
  const std::string argument = is_alone && is_safe_argument(worst.name) ? worst.name : "DATABASE";
  problem.advice = fmt::format(fmt::runtime(symptom.advice), fmt::arg("database", argument));
  return problem;
}

}  // namespace

std::vector<Problem> summarize(const std::vector<Finding>& findings) {
  std::vector<SameFindings> groups;
  for (const Finding& finding : findings) {
    const auto group = std::ranges::find_if(groups, [&](const SameFindings& others) {
      return others.front()->symptom == finding.symptom && others.front()->is_over == finding.is_over;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&finding);
  }
  std::ranges::sort(groups, std::less(), [](const SameFindings& group) {
    return std::pair(group.front()->severity(), group.front());  // Their addresses rise as they were found.
  });
  std::vector<Problem> problems(groups.size());
  std::ranges::transform(groups, problems.begin(), as_problem);
  return problems;
}

}  // namespace spillway
