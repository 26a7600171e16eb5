// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Chooses between the vector code and the kernel's portable CRC32. */
#include <linux/crc32.h>
#include <linux/moduleparam.h>

#include "bytes.h"
#include "clmul.h"

static bool vector = true;
module_param(vector, bool, 0644);
MODULE_PARM_DESC(vector, "Use rove's own vector code where the CPU has it");

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

/* Returns the bytes that it has taken. `to` may be NULL. */
static u32 fold(u32 *crc, u8 *to, const u8 *from, u32 size)
{
	size = round_down(size, ROVE_CLMUL_BLOCK);
	if (size < 2 * ROVE_CLMUL_BLOCK || !READ_ONCE(vector) ||
	    !cpu_feature_enabled(X86_FEATURE_AVX) ||
	    !cpu_feature_enabled(X86_FEATURE_PCLMULQDQ) || !irq_fpu_usable())
		return 0;

	/* Integer instructions need no control register set up. */
	kernel_fpu_begin_mask(0);
	*crc = to ? rove_clmul_copy_crc32(*crc, to, from, size) :
		    rove_clmul_crc32(*crc, from, size);
	kernel_fpu_end();
	return size;
}
#else
static u32 fold(u32 *crc, u8 *to, const u8 *from, u32 size)
{
	return 0;
}
#endif

u32 rove_crc32(u32 crc, const u8 *bytes, u32 size)
{
	const u32 done = fold(&crc, NULL, bytes, size);

	return done == size ? crc : crc32_le(crc, bytes + done, size - done);
}

u32 rove_copy_crc32(u32 crc, u8 *to, const u8 *from, u32 size)
{
	const u32 done = fold(&crc, to, from, size);

	if (done == size)
		return crc;
	rove_copy_bytes(to + done, from + done, size - done);
	return crc32_le(crc, to + done, size - done);
}
