// C++ scopes whose regions do not nest with the others. The argument chooses how.
#include <caliper/cali.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

void leave_open() {
  CALI_CXX_MARK_FUNCTION;
  CALI_MARK_BEGIN("check");
}

void end_early() {
  CALI_MARK_BEGIN("outer");
  CALI_CXX_MARK_SCOPE("inner");
  CALI_MARK_END("outer");
}

/// Both processes end the scope, which is no mismatch.
void fork_inside() {
  CALI_CXX_MARK_FUNCTION;
  if (::fork() != 0) ::wait(nullptr);
}

}  // namespace

int main(int /*count*/, char** words) {
  CALI_CXX_MARK_FUNCTION;
  const std::string choice = words[1];
  for (int round = 0; round < 2; ++round) {
    if (choice == "leave_open") leave_open();
    if (choice == "end_early") end_early();
    if (choice == "fork_inside") fork_inside();
  }
  CALI_CXX_MARK_SCOPE("later");
}
