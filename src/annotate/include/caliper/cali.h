#ifndef CALI_CALI_H
#define CALI_CALI_H

#ifdef __cplusplus
extern "C" {
#endif
void cali_begin_region(const char* name);
void cali_end_region(const char* name);
#ifdef __cplusplus
}
#endif

#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)

#endif
