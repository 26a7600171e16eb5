// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Registers a tebibyte, and pays only for the pages that it uses. */
#include <sys/mman.h>

#include "loopback.h"

#define SIZE (1ULL << 40)
#define PREFETCH_SIZE (1U << 20)

static void show_counters(const char *when)
{
	printf("%s:\n", when);
	fflush(stdout);
	if (system("rdma statistic show mr"))
		exit(EXIT_FAILURE);
}

static void write_at(struct ibv_qp *qp, struct ibv_mr *mr, const char *place)
{
	const enum ibv_wc_status status =
		write_text(qp, mr->rkey, (uintptr_t)place, "hello");

	printf("WRITE at %#zx: %s, \"%s\"\n",
	       (size_t)(place - (char *)mr->addr), ibv_wc_status_str(status),
	       place);
}

int main(int argc, char **argv)
{
	struct ibv_qp *qp = open_loopback(argc, argv);
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct ibv_sge range;
	struct ibv_mr *mr;

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	/* Or each place that is touched could take 2 MiB. */
	madvise(memory, SIZE, MADV_NOHUGEPAGE);

	mr = need(ibv_reg_mr(qp->pd, memory, SIZE,
			     IBV_ACCESS_ON_DEMAND | IBV_ACCESS_LOCAL_WRITE |
				     IBV_ACCESS_REMOTE_WRITE),
		  "ibv_reg_mr");
	write_at(qp, mr, memory + SIZE - 100);
	show_counters("One page has been faulted in");

	range = (struct ibv_sge){ (uintptr_t)memory + SIZE / 2, PREFETCH_SIZE,
				  mr->lkey };
	check(ibv_advise_mr(qp->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
			    IBV_ADVISE_MR_FLAG_FLUSH, &range, 1),
	      "ibv_advise_mr");
	write_at(qp, mr, memory + SIZE / 2);
	show_counters("Prefetched pages take no fault");
	return EXIT_SUCCESS;
}
