// The C++11 interface, used as MFEM, LULESH and Kripke use it.
extern "C" {
extern "C++" {
#include <caliper/cali.h>
}
}
#include <caliper/cali-manager.h>

#include <stdexcept>

namespace {

void fail() {
  CALI_CXX_MARK_FUNCTION;
  throw std::runtime_error("the region ends all the same");
}

void use_classes() {
  const cali::Function function("direct");
  CALI_CXX_MARK_SCOPE(std::string("a name that dies before its region").c_str());
  CALI_CXX_MARK_LOOP_BEGIN(cycle, "cycle");
  for (long number = 0; number < 4; ++number) {
    const auto body = [=] {
      CALI_CXX_MARK_LOOP_ITERATION(cycle, number);
      CALI_CXX_MARK_SCOPE("body");
    };
    body();
  }
  CALI_CXX_MARK_LOOP_END(cycle);
  try {
    fail();
  } catch (const std::runtime_error&) {
    CALI_CXX_MARK_SCOPE("caught");
  }
}

void use_annotations() {
  cali::Annotation timer("kripke", CALI_ATTR_SCOPE_PROCESS | CALI_ATTR_NESTED);
  const cali::Annotation::Guard solving(timer.begin("Solve"));
  const cali::Annotation::Guard unseen(cali::Annotation("plain").begin(2.5));
  cali::Annotation size("size", CALI_ATTR_NESTED);
  size.begin(std::size_t{42}).set(43);
  size.end();
}

void describe(cali::ConfigManager& manager) {
  cali::ConfigManager::argmap_t extra;
  manager.add_option_spec(R"({"name": "mine", "type": "bool"})");
  std::cout << manager.add("colour=red, mine", extra) << ' ' << extra["colour"] << '\n'
            << cali::ConfigManager::check_config_string("loop-report(output=x)").empty() << '\n'
            << manager.check("runtime-repor") << '\n'
            << manager.get_channel("runtime-report")->is_active() << !manager.get_channel("spot")
            << manager.parse("mpi-report,loop-report").size() << manager.get_all_channels().size() << '\n';
  for (const std::string& text : cali::ConfigManager::get_config_docstrings()) std::cout << text << '\n';
}

}  // namespace

int main(int /*count*/, char** words) {
  CALI_CXX_MARK_FUNCTION;
  cali::ConfigManager manager;
  manager.set_default_parameter("region.count", "true");
  manager.set_default_parameter("max_column_width", "5");
  manager.set_default_parameter_for_config("runtime-report", "max_column_width", "60");
  if (!manager.add(words[1])) std::cerr << manager.error_msg() << '\n';
  cali::ConfigManager(manager).start();
  use_classes();
  use_annotations();
  describe(manager);
  manager.flush();
}
