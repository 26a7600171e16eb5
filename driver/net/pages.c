// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Room for trains. Many kernels zero each page that they give out, which costs
 * more than our copy. So a CPU keeps its last few, and fills them again once no
 * packet refers to them.
 */
#include <linux/percpu.h>

#include "port.h"

#define ORDER get_order(GSO_LEGACY_MAX_SIZE)
#define SIZE (PAGE_SIZE << ORDER)
#define KEPT 4

struct stock {
	spinlock_t lock;
	struct page *pages[KEPT];
	u32 index;
	/* Of the page at `index`. */
	u32 left;
};

static DEFINE_PER_CPU(struct stock, stocks) = {
	.lock = __SPIN_LOCK_UNLOCKED(stocks.lock),
};

static bool is_idle(struct page *page)
{
	return page && page_ref_count(page) == 1;
}

static bool turn_page(struct stock *stock)
{
	struct page **page;

	stock->index = (stock->index + 1) % KEPT;
	page = &stock->pages[stock->index];
	if (!is_idle(*page)) {
		if (*page)
			put_page(*page);
		*page = alloc_pages(GFP_NOWAIT | __GFP_COMP | __GFP_NOWARN |
					    __GFP_NOMEMALLOC,
				    ORDER);
	}
	stock->left = *page ? SIZE : 0;
	return *page;
}

u8 *rove_add_room(struct sk_buff *skb, u32 size)
{
	struct stock *stock = this_cpu_ptr(&stocks);
	u8 *room = NULL;

	lockdep_assert_in_softirq();
	size = ALIGN(size, SMP_CACHE_BYTES);
	spin_lock(&stock->lock);
	if (is_idle(stock->pages[stock->index]))
		stock->left = SIZE;
	if (size <= stock->left || turn_page(stock)) {
		struct page *page = stock->pages[stock->index];
		const u32 offset = SIZE - stock->left;

		get_page(page);
		skb_add_rx_frag(skb, 0, page, offset, 0, size);
		room = page_address(page) + offset;
		stock->left -= size;
	}
	spin_unlock(&stock->lock);
	return room;
}

void rove_free_pages(void)
{
	int cpu, i;

	for_each_possible_cpu(cpu)
		for (i = 0; i < KEPT; i++)
			if (per_cpu(stocks, cpu).pages[i])
				put_page(per_cpu(stocks, cpu).pages[i]);
}
