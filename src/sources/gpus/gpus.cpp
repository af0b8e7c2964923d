#include "sources/gpus/gpus.hpp"

namespace jobcard {

Gpus open_gpus(const SystemRoot& /*hardware*/, std::vector<GapRecord>& /*gaps*/) { return {}; }
std::string describe_gpu_access(const SystemRoot& /*hardware*/) { return ""; }

}  // namespace jobcard
