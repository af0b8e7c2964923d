#include "site/database/as_owner.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>
#include <csignal>

#include "os/child.hpp"
#include "os/descriptor.hpp"

namespace jobcard::database {
namespace {

constexpr rlim_t most_memory_bytes = 4096 * mebibyte;
constexpr rlim_t most_answer_bytes = 32 * mebibyte;

/// The last byte of what the child writes. Without one, it died.
constexpr char answered = '\1';
constexpr char refused = '\2';

/// Gives why it could not.
std::string become(const std::string& name) {
  const passwd* const entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return "this host knows no such user";
  const uid_t uid = entry->pw_uid;
  const gid_t gid = entry->pw_gid;
  const std::string home = entry->pw_dir;
  if (uid != ::geteuid() && (::initgroups(name.c_str(), gid) != 0 || ::setresgid(gid, gid, gid) != 0 ||
                             ::setresuid(uid, uid, uid) != 0))
    return ::geteuid() == 0 ? describe_errno(errno) : "only root can become another user";
  // A change of user resets the first and the last of these.
  if (::prctl(PR_SET_DUMPABLE, 0) != 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
    return describe_errno(errno);
  ::setenv("HOME", home.c_str(), 1);
  ::setenv("USER", name.c_str(), 1);
  ::setenv("LOGNAME", name.c_str(), 1);
  if (::chdir(home.c_str()) != 0 && ::chdir("/") != 0) return describe_errno(errno);
  return "";
}

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  const rlimit both{most, most};
  ::setrlimit(resource, &both);  // It fails only where the limit is lower already.
}

}  // namespace

OwnersAnswer ask_as(const std::string& user, std::int64_t patience_us,
                    const std::function<std::string()>& work) {
  const std::string what = "cannot read the recording as " + user;
  const Descriptor answer(::memfd_create("answer", MFD_CLOEXEC));
  if (!answer) return {"", Error{what, describe_errno(errno)}};
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &children, nullptr);
  const auto in_child = [&] {
    let_go_of_all_but({answer.get()});
    ::setsid();  // Leaves root's terminal behind.
    limit(RLIMIT_AS, most_memory_bytes);
    limit(RLIMIT_FSIZE, most_answer_bytes);
    limit(RLIMIT_CORE, 0);
    const std::string obstacle = become(user);
    limit(RLIMIT_NPROC, 0);
    write_all(answer.get(), obstacle.empty() ? work() + answered : obstacle + refused);
  };
  if (!run_apart(in_child, patience_us)) {
    return {"",
            Error{what, "that took more than " + std::to_string(patience_us / second_us) + " s",
                  "A file system may hang; if not, raise --patience."},
            true};
  }
  const off_t size = std::clamp<off_t>(::lseek(answer.get(), 0, SEEK_END), 0, most_answer_bytes);
  std::string text(static_cast<std::size_t>(size), '\0');
  const char last =
      size > 0 && ::pread(answer.get(), text.data(), text.size(), 0) == size ? text.back() : '\0';
  if (last != answered && last != refused)
    return {"", Error{what, "its reader was killed, or ran out of memory"}};
  text.pop_back();
  return last == answered ? OwnersAnswer{std::move(text)} : OwnersAnswer{"", Error{what, text}};
}

}  // namespace jobcard::database
