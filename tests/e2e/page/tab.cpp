#include "e2e/page/tab.hpp"

#include <array>
#include <csignal>
#include <stdexcept>

#include "support/text.hpp"

namespace spillway::test {
namespace {

class Browser {
 public:
  Browser() {
    wait_until("Chromium to start", [this] {
      if (!script_.running()) throw std::runtime_error("Chromium did not start:\n" + script_.errors());
      return script_.output().contains("ready");
    });
  }
  Browser(const Browser&) = delete;
  ~Browser() {
    script_.signal(SIGTERM);
    script_.wait();
  }

  std::string call(const std::string& command, const Lines& arguments) const {
    std::string target = "/" + command + "?";
    for (const std::string& argument : arguments) target += "arg=" + url_encode(argument) + "&";
    const Response response = http_call("POST", "unix://" + home_ / "socket", target);
    if (response.status != 200) throw std::runtime_error(command + " failed: " + response.body);
    return response.body;
  }

 private:
  TempDirectory home_;
  Process script_{
      {"node", SPILLWAY_BROWSER_SCRIPT, home_ / "socket", SPILLWAY_SCREENSHOTS},
      {.environment = {
           {"NODE_PATH", SPILLWAY_NODE_MODULES}, {"HOME", home_.path()}, {"TMPDIR", home_.path()}}}};
};

// All tests share one, since it takes longer to start than they take to run.
std::string ask_browser(const std::string& command, const Lines& arguments = {}) {
  static const Browser browser;
  return browser.call(command, arguments);
}

}  // namespace

Tab::Tab(const Daemon& daemon, Manner manner) {
  constexpr std::array manners{"local", "remote", "hidden"};
  ask_browser("open", {daemon.admin_address(), manners.at(static_cast<std::size_t>(manner))});
}

Tab::~Tab() noexcept(false) {
  const std::string faults = ask_browser("close");
  if (!faults.empty() && std::uncaught_exceptions() == exceptions_at_birth_) throw std::runtime_error(faults);
}

void Tab::wait_for(const std::string& selector, const std::string& text) const {
  ask_browser("wait", {selector, text});
}

int Tab::count(const std::string& selector) const {
  return std::stoi(ask_browser("count", {selector}));
}

std::string Tab::text() const {
  return ask_browser("text");
}

int Tab::calls(const std::string& path) const {
  return std::stoi(ask_browser("calls", {path}));
}

void Tab::click(const std::string& selector) const {
  ask_browser("click", {selector});
}

void Tab::fill(const std::string& selector, const std::string& text) const {
  ask_browser("fill", {selector, text});
}

void Tab::reveal() const {
  ask_browser("reveal");
}

void Tab::screenshot(const std::string& name) const {
  ask_browser("screenshot", {name});
}

}  // namespace spillway::test
