#include "compat/stand_in.hpp"

int main(int count, char** words) {
  using namespace jobcard;
  return carry_out_stand_in({words, static_cast<std::size_t>(count)},
                            {&eacct, &erun, &omnistat_annotate, &omnistat_usermode, &seff, &slurm, &zerosum});
}
