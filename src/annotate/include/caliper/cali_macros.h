#ifndef CALI_CALI_MACROS_H
#define CALI_CALI_MACROS_H

#include "cali_functions.h"

/* These are expressions, since programs join them with commas. */
#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)
#define CALI_MARK_FUNCTION_BEGIN CALI_MARK_BEGIN(__func__)
#define CALI_MARK_FUNCTION_END CALI_MARK_END(__func__)
#define CALI_MARK_PHASE_BEGIN(name) cali_begin_phase(name)
#define CALI_MARK_PHASE_END(name) cali_end_phase(name)
#define CALI_MARK_COMM_REGION_BEGIN(name) cali_begin_comm_region(name)
#define CALI_MARK_COMM_REGION_END(name) cali_end_comm_region(name)
#define CALI_MARK_LOOP_BEGIN(loop, name) cali_jobcard_begin_loop(name)
#define CALI_MARK_LOOP_END(loop) cali_jobcard_end_loop()
#define CALI_MARK_ITERATION_BEGIN(loop, number) cali_jobcard_begin_iteration((int)(number))
#define CALI_MARK_ITERATION_END(loop) cali_jobcard_end_iteration()

/* No block, so that the statement may declare a variable. */
#define CALI_WRAP_STATEMENT(name, statement) \
  CALI_MARK_BEGIN(name);                     \
  statement;                                 \
  CALI_MARK_END(name)

#ifdef __cplusplus
#include "Annotation.h"

#define CALI_JOIN_EXPANDED(left, right) left##right
#define CALI_JOIN(left, right) CALI_JOIN_EXPANDED(left, right)

#define CALI_CXX_MARK_FUNCTION const ::cali::Function CALI_JOIN(cali_function_, __LINE__)(__func__)
#define CALI_CXX_MARK_SCOPE(name) const ::cali::ScopeAnnotation CALI_JOIN(cali_scope_, __LINE__)(name)
#define CALI_CXX_MARK_LOOP_BEGIN(loop, name) ::cali::Loop cali_loop_named_##loop(name)
#define CALI_CXX_MARK_LOOP_END(loop) cali_loop_named_##loop.end()
#define CALI_CXX_MARK_LOOP_ITERATION(loop, number)        \
  const ::cali::Loop::Iteration cali_iteration_of_##loop( \
      cali_loop_named_##loop.iteration(static_cast<int>(number)))
#endif

#endif
