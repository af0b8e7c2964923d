#pragma once

#include <pthread.h>

#include <cerrno>

namespace jobcard {

/// While it lives, our system calls neither change the caller's errno nor act on its cancellation.
class Undisturbed {
 public:
  Undisturbed() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed() {
    ::pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = 0;
};

}  // namespace jobcard
