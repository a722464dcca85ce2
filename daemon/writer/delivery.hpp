#pragma once

#include "writer/request_size.hpp"
#include "writer/search.hpp"

namespace spillway {

// What a writer has learnt about its server, from one batch to the next.
struct ServerKnowledge {
  RequestSize request_size;
  Matcher matcher;
  std::string good_line;  // The newest line that it is known to have stored, or empty.
};

// Gets one batch to the server: last answer in, next request out. It has no clock, lock or I/O, and keeps no
// text, so a batch that waits takes no memory.
//
// An answer is *doubtful* if either the lines or the server may be at fault: an unexplained 4xx, or a 5xx or
// a hang-up that keeps coming. The doubt is settled by a *control*, one line that is known or likely to be
// good.
//
//   state     answer                        what happens                                      next state
//   --------  ----------------------------  ------------------------------------------------  ----------
//   sending   written, refused, too large   the search goes on                                sending
//             doubtful                      after a 5xx or a hang-up, wait first              checking
//   checking  written                       the server works, so the same part goes again     blaming
//   blaming   written, refused, too large   the search goes on                                blaming
//             doubtful, for several lines   the search goes on                                blaming
//             doubtful, for one line        up to three controls must get through             checking
//             the same, after those         it goes once more, and is then rejected           blaming
//   any       anything else                 wait; the next control will be another line       sending
class Delivery {
 public:
  enum class Step { send, done, retry_later, misconfigured };

  Delivery(LineSet lines, ServerKnowledge& server) : search_(std::move(lines)), server_(&server) {}

  bool is_done() const { return search_.is_over(); }
  LineSet stored_lines() const { return search_.stored(); }

  // The body to send now, valid until the answer. Empty if it is to be the newest line that waits, which
  // must then be given first.
  std::string_view request(BatchLines& text);
  void set_newest_line(std::string line) { control_ = std::move(line); }
  Step answered(const Answer& answer, Clock::duration took, BatchLines& text);

  // Refuses all that is not yet done.
  void give_up(Reason reason, const Answer& answer) { search_.give_up(reason, answer); }
  Settlement take_settlement(LineNumber batch_end) { return search_.take_settlement(batch_end); }

 private:
  enum class State { sending, checking, blaming };

  std::string_view control(BatchLines& text);
  void fit_part_to_limit(BatchLines& text);
  Step control_answered(const Answer& answer, BatchLines& text);
  Step part_answered(const Answer& answer, BatchLines& text);
  Step crashed(const Answer& answer, BatchLines& text);
  Step doubt(const Answer& answer, BatchLines& text);
  Step wait(const Answer& answer);
  void remember_good_line();

  Search search_;
  ServerKnowledge* server_;
  State state_ = State::sending;
  std::string_view body_;  // Of the part under way.
  std::string control_;
  std::string passed_control_;    // The last that got through.
  unsigned crashes_ = 0;          // Since the batch began.
  unsigned controls_passed_ = 0;  // Controls that got through in a row, while this part did not.
  unsigned next_control_ = 0;
};

}  // namespace spillway
