/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Stands in for driver/platform.h. These programs have one thread. */
#ifndef ROVE_PLATFORM_H
#define ROVE_PLATFORM_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) ((type)(a) > (type)(b) ? (type)(a) : (type)(b))

#undef __always_inline
#define __always_inline inline __attribute__((always_inline))
#define noinline __attribute__((noinline))
#define cpu_to_be32 htobe32
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh
#define cpu_to_le32 htole32

#define READ_ONCE(place) (place)
#define WRITE_ONCE(place, value) ((place) = (value))
#define smp_load_acquire(pointer) (*(pointer))
#define smp_store_release(pointer, value) (*(pointer) = (value))
#define smp_mb() ((void)0)

#endif
