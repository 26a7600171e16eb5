/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Copying and checksumming, as quickly as this CPU can. */
#ifndef ROVE_BYTES_H
#define ROVE_BYTES_H

#include <linux/string.h>
#include <linux/types.h>

/* crc32_le(), which before Linux 6.14 uses no vector unit. */
u32 rove_crc32(u32 crc, const u8 *bytes, u32 size);
/* The CRC is that of the copy, even if the source changes meanwhile. */
u32 rove_copy_crc32(u32 crc, u8 *to, const u8 *from, u32 size);

#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN) && !defined(CONFIG_KMSAN)
#include <asm/cpufeature.h>

/* Without FSRM, memcpy() is a plain loop. copy_page() does as we do. */
static inline void rove_copy_bytes(void *to, const void *from, size_t size)
{
	size_t words = size / sizeof(u64);

	if (size >= 512 && !cpu_feature_enabled(X86_FEATURE_FSRM)) {
		asm volatile("rep movsq"
			     : "+D"(to), "+S"(from), "+c"(words)
			     :
			     : "memory");
		size %= sizeof(u64);
	}
	if (size)
		memcpy(to, from, size);
}
#else
#define rove_copy_bytes memcpy
#endif

#endif
