#pragma once

#include "writer/request_size.hpp"
#include "writer/search.hpp"

namespace spillway {

// What a writer has learnt about its server, from one batch to the next.
struct ServerKnowledge {
  RequestSize request_size;
  Matcher matcher;
  std::string taken_line;  // The newest line that it is known to have stored, or empty.
};

// Gets one batch to the server: last answer in, next request out. It has no clock, lock or I/O, and keeps no
// text, so a batch that waits takes no memory.
//
// An answer is *doubtful* if either the lines or the server may be at fault: an unexplained 4xx, or a 5xx
// that keeps coming. The doubt is settled by sending a *control*, one line that is known or likely to be
// good.
//
//   state      answer                     what happens                                        next state
//   ---------  -------------------------  --------------------------------------------------  ----------
//   sending    written, refused           the search goes on
//              too large                  requests are halved; a single line is rejected
//              doubtful                                                                       checking
//   checking   written                    the server works, so the same part goes again       blaming
//              doubtful, refused          wait. The next control will be another line         sending
//   blaming    written, refused, too      as in `sending`
//              large
//              doubtful, several lines    the search goes on
//              doubtful, a single line    it is rejected once it has drawn that answer        checking
//                                         after each of three controls
//   any        anything else              wait                                                sending
class Delivery {
 public:
  enum class Step { send, done, retry_later, misconfigured };

  Delivery(LineSet lines, ServerKnowledge& server) : search_(std::move(lines)), server_(&server) {}

  bool is_done() const { return search_.is_over(); }
  bool next_is_control() const { return state_ == State::checking; }

  // The body to send now, valid until the answer. Empty if it is to be the newest line that waits.
  std::string_view request(BatchLines& text);
  Step answered(const Answer& answer, Clock::duration took, BatchLines& text);

  // Refuses all that is not yet done.
  void give_up(Reason reason, const Answer& answer) { search_.give_up(reason, answer); }
  Settlement take_settlement(LineNumber batch_end) { return search_.take_settlement(batch_end); }

 private:
  enum class State { sending, checking, blaming };

  std::string_view control(BatchLines& text);
  void fit_part_to_limit(BatchLines& text);
  Step control_answered(const Answer& answer);
  Step part_answered(const Answer& answer, BatchLines& text);
  Step doubt(const Answer& answer, BatchLines& text);
  Step wait(const Answer& answer);
  void remember_taken_line();

  Search search_;
  ServerKnowledge* server_;
  State state_ = State::sending;
  std::string_view body_;  // Of the request under way.
  unsigned crashes_ = 0;   // Since the batch began.
  unsigned strikes_ = 0;   // Controls that got through in a row, while this part did not.
  unsigned next_control_ = 0;
};

}  // namespace spillway
