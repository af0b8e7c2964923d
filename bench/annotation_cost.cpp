// What each kind of annotation costs, begin and end together, beside two readings of the clock.
// Prints "nanoseconds <tab> nanoseconds for the clock <tab> kind" for each, from the best of several rounds.
#include <caliper/cali.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <thread>

namespace {

constexpr int rounds = 15;
constexpr unsigned pairs = 200'000;
constexpr std::array<const char*, 8> names{"assemble", "exchange_halo", "smooth", "restrict",
                                           "prolong",  "residual",      "dot",    "checkpoint"};

double now_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

template <class Body>
double best_ns(Body body, unsigned pairs_per_call = 1) {
  const unsigned calls = pairs / pairs_per_call;
  double best = 1e18;
  for (int round = 0; round < rounds; ++round) {
    const double began_ns = now_ns();
    for (unsigned call = 0; call < calls; ++call) body(names[call % names.size()]);
    best = std::min(best, (now_ns() - began_ns) / (calls * pairs_per_call));
  }
  return best;
}

void print(const char* kind, double cost_ns) {
  const double clock_ns = best_ns([](const char*) {
    timespec now{};
    ::clock_gettime(CLOCK_MONOTONIC, &now);
    ::clock_gettime(CLOCK_MONOTONIC, &now);
  });
  std::printf("%.2f\t%.2f\t%s\n", cost_ns, clock_ns, kind);
}

double region_ns() {
  return best_ns([](const char* name) { CALI_MARK_BEGIN(name), CALI_MARK_END(name); });
}

void time_regions() {
  print("region", region_ns());
  print("phase", best_ns([](const char* name) { CALI_MARK_PHASE_BEGIN(name), CALI_MARK_PHASE_END(name); }));
  print("C++ function", best_ns([](const char*) { CALI_CXX_MARK_FUNCTION; }));
  print("C++ scope", best_ns([](const char* name) { CALI_CXX_MARK_SCOPE(name); }));
  print("loop", best_ns([](const char* name) { CALI_CXX_MARK_LOOP_BEGIN(loop, name); }));
  CALI_CXX_MARK_LOOP_BEGIN(loop, "loop");
  print("iteration", best_ns([&](const char* name) { CALI_CXX_MARK_LOOP_ITERATION(loop, *name); }));
}

void time_attributes() {
  cali::Annotation nested("nested", CALI_ATTR_NESTED);
  cali::Annotation numbered("numbered", CALI_ATTR_NESTED);
  cali::Annotation plain("plain");
  print("nested Annotation",
        best_ns([&](const char* name) { const cali::Annotation::Guard guard(nested.begin(name)); }));
  print("nested number", best_ns([&](const char* name) { numbered.begin(static_cast<int>(*name)).end(); }));
  print("plain number", best_ns([&](const char* name) { plain.begin(static_cast<int>(*name)).end(); }));
  print("string by attribute name",
        best_ns([](const char* name) { cali_begin_string_byname("named", name), cali_end_byname("named"); }));
}

void time_hard_cases() {
  std::array<std::array<char, 16>, names.size()> texts{};
  for (std::size_t i = 0; i < names.size(); ++i) std::string(names[i]).copy(texts[i].data(), texts[i].size());
  std::array<char, 16> buffer{};
  std::size_t turn = 0;
  print("names in one buffer", best_ns([&](const char*) {
          buffer = texts[turn++ % texts.size()];
          CALI_MARK_BEGIN(buffer.data()), CALI_MARK_END(buffer.data());
        }));
  print("name of 60 letters", best_ns([](const char*) {
          CALI_CXX_MARK_SCOPE("ParBilinearForm::FormLinearSystem::EliminateEssentialRowsCol");
        }));

  constexpr unsigned depth = 100;
  print("100 deep", best_ns(
                        [](const char* name) {
                          for (unsigned level = 0; level < depth; ++level) CALI_MARK_BEGIN(name);
                          for (unsigned level = 0; level < depth; ++level) CALI_MARK_END(name);
                        },
                        depth));

  std::array<std::string, 1000> many;
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = "kernel " + std::to_string(i);
  print("1,000 siblings",
        best_ns([&](const char*) { CALI_CXX_MARK_SCOPE(many[turn++ % many.size()].c_str()); }));

  double others_ns = 0;
  std::thread other([&] { others_ns = region_ns(); });
  const double own_ns = region_ns();
  other.join();
  print("two threads", std::max(own_ns, others_ns));
}

}  // namespace

int main() {
  CALI_CXX_MARK_FUNCTION;
  time_regions();
  time_attributes();
  time_hard_cases();
}
