// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What stock rxe may do with regions only on trust. */
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define PAGES 16

static FILE *capture_stderr(void)
{
	FILE *file = tmpfile();

	CHECK(file);
	CHECK_EQ(dup2(fileno(file), STDERR_FILENO), STDERR_FILENO);
	return file;
}

static void check_said_once(FILE *file, const char *cause)
{
	char line[512];

	rewind(file);
	CHECK(fgets(line, sizeof(line), file));
	CHECK(strstr(line, cause) && strstr(line, "rove driver") &&
	      strstr(line, "ROVE_TRUST_RXE=1"));
	CHECK(!fgets(line, sizeof(line), file));
}

TEST(paging_is_refused_without_trust)
{
	FILE *said = capture_stderr();
	struct ibv_device_attr_ex attr;
	struct ibv_sge sge;

	CHECK_OK(setenv("ROVE_TRUST_RXE", "0", 1));
	OPEN_PAIR();
	CHECK_OK(ibv_query_device_ex(a.context, NULL, &attr));
	CHECK_EQ(attr.odp_caps.general_caps, 0);
	CHECK_EQ(attr.odp_caps.per_transport_caps.rc_odp_caps, 0);

	CHECK_REFUSED(ibv_reg_mr(a.pd, a.memory, PAGE,
				 FULL_ACCESS | IBV_ACCESS_ON_DEMAND),
		      EOPNOTSUPP);
	sge = sge_at(&a, 0, PAGE);
	CHECK_EQ(ibv_advise_mr(a.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &sge, 1),
		 EOPNOTSUPP);
	check_said_once(
		said, "on-demand paging is refused: stock rxe misplaces data");
}

TEST_BOTH(windows_are_refused_without_trust)
{
	FILE *said = capture_stderr();
	struct ibv_device_attr attr;
	struct request request;

	OPEN_PAIR();
	CHECK_OK(ibv_query_device(a.context, &attr));
	CHECK_EQ(attr.max_mw, 0);
	CHECK_EQ(attr.device_cap_flags & (IBV_DEVICE_MEM_WINDOW |
					  IBV_DEVICE_MEM_WINDOW_TYPE_2B),
		 0);

	CHECK_REFUSED(ibv_alloc_mw(a.pd, IBV_MW_TYPE_1), EOPNOTSUPP);
	CHECK_REFUSED(ibv_alloc_mw(a.pd, IBV_MW_TYPE_2), EOPNOTSUPP);
	check_refused(&a, prepare(&request, &a, IBV_WR_LOCAL_INV, 0, 0),
		      EOPNOTSUPP);
	check_said_once(
		said,
		"memory windows are refused: stock rxe does not hold their bounds");
	check_transfer(&a, 100);
}

/* An untouched region on b. */
static struct ibv_mr *open_paged_region(void)
{
	struct ibv_device_attr_ex attr;
	struct ibv_mr *mr;
	void *memory;

	CHECK_OK(setenv("ROVE_TRUST_RXE", "1", 1));
	OPEN_PAIR();
	memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED);
	mr = ibv_reg_mr(b.pd, memory, PAGES * PAGE,
			FULL_ACCESS | IBV_ACCESS_ON_DEMAND);

	CHECK_OK(ibv_query_device_ex(b.context, NULL, &attr));
	if (!(attr.odp_caps.general_caps & IBV_ODP_SUPPORT)) {
		CHECK(!mr && errno == EOPNOTSUPP);
		skip("rxe has no on-demand paging");
	}
	CHECK(mr);
	return mr;
}

/* A bit for each page that is in memory. */
static unsigned int resident(const struct ibv_mr *mr)
{
	unsigned char pages[PAGES];
	unsigned int bits = 0;

	CHECK_OK(mincore(mr->addr, mr->length, pages));
	for (int i = 0; i < PAGES; i++)
		bits |= (pages[i] & 1U) << i;
	return bits;
}

TEST(paged_region_faults_on_a_write)
{
	struct ibv_mr *mr = open_paged_region();
	struct request request;

	CHECK_EQ(resident(mr), 0);
	fill_pattern(a.memory, 1000, 1);
	/* At the start of a page, which is where stock rxe puts it anyway. */
	prepare(&request, &a, IBV_WR_RDMA_WRITE, 0, 1000);
	request.wr.wr.rdma.remote_addr = (uintptr_t)mr->addr + PAGE;
	request.wr.wr.rdma.rkey = mr->rkey;
	post(&a, &request.wr);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK_EQ(resident(mr), 0x2);
	CHECK(has_pattern((uint8_t *)mr->addr + PAGE, 1000, 1));
	CHECK_OK(ibv_dereg_mr(mr));
}

/* Advises on two single pages, `page` and the next but one. */
static int advise(const struct ibv_mr *mr, enum ibv_advise_mr_advice advice,
		  uint32_t flags, size_t page)
{
	struct ibv_sge list[] = {
		{ (uintptr_t)mr->addr + page * PAGE, PAGE, mr->lkey },
		{ (uintptr_t)mr->addr + (page + 2) * PAGE, PAGE, mr->lkey },
	};

	return ibv_advise_mr(mr->pd, advice, flags, list, ARRAY_SIZE(list));
}

TEST(synchronous_advice)
{
	const uint32_t flush = IBV_ADVISE_MR_FLAG_FLUSH;
	struct ibv_mr *mr = open_paged_region();

	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, flush, 0));
	CHECK_EQ(resident(mr), 0);
	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH, flush, 4));
	CHECK_EQ(resident(mr), 0x50);
	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, flush, 8));
	CHECK_EQ(resident(mr), 0x550);

	CHECK_EQ(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH, 0x80, 0), EINVAL);
	CHECK_EQ(advise(mr, 9, flush, 0), EOPNOTSUPP);
}

TEST(asynchronous_advice)
{
	struct ibv_mr *mr = open_paged_region();

	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, 0, 0));
	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, 4));
	CHECK_OK(advise(mr, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, 8));
	while (resident(mr) != 0x550)
		usleep(1000);
}
