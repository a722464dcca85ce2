#include "support/fake_upstream.hpp"

#include "support/scripted_server.hpp"
#include "support/wait.hpp"

namespace spillway::test {

std::string Request::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

FakeUpstream::FakeUpstream(UpstreamOptions options)
    : options_(std::move(options)), port_(Socket::bind("tcp://" + options_.address)) {
  heal();
  if (options_.up) start();
}

FakeUpstream::~FakeUpstream() = default;

void FakeUpstream::start() {
  server_ = std::make_unique<ScriptedServer>(Socket::bind("tcp://" + authority()), options_,
                                             [this](const Request& request) { return handle(request); });
}

void FakeUpstream::stop() {
  server_.reset();
}

std::string FakeUpstream::url() const {
  return (options_.cert_file.empty() ? "http://" : "https://") + authority();
}

void FakeUpstream::answer_with(Script script) {
  const std::scoped_lock lock(mutex_);
  script_ = std::move(script);
}

void FakeUpstream::answer_with(const Answer& always) {
  answer_with([always](const Request&) { return always; });
}

std::vector<Request> FakeUpstream::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

Lines FakeUpstream::lines() const {
  const std::scoped_lock lock(mutex_);
  return lines_;
}

std::vector<Request> FakeUpstream::wait_for_requests(std::size_t count) const {
  wait_until(std::to_string(count) + " requests upstream", [&] {
    const std::scoped_lock lock(mutex_);
    return requests_.size() >= count;
  });
  return requests();
}

Lines FakeUpstream::wait_for_lines(std::size_t count) const {
  wait_until(std::to_string(count) + " lines upstream", [&] {
    const std::scoped_lock lock(mutex_);
    return lines_.size() >= count;
  });
  return lines();
}

Answer FakeUpstream::handle(const Request& request) {
  const std::scoped_lock lock(mutex_);
  Answer answer = script_(request);
  if (options_.record) {
    const bool accepted = answer.manner == Answer::Manner::reply && answer.status / 100 == 2;
    const Lines stored = answer.stored.value_or(accepted ? split_lines(request.body) : Lines{});
    lines_.append_range(stored);
    requests_.push_back(request);
  }
  return answer;
}

}  // namespace spillway::test
