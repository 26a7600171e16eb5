// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Prints "NAME<tab>INSTRUCTIONS" for single verbs of the provider that
 * RDMAV_DRIVERS names. It counts those in user space, by stepping through them.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

#define SIZE 64
#define LIST 16
#define DEPTH 64
#define SAMPLES 9

static volatile long *steps;
static struct request sends[LIST];
static struct ibv_recv_wr receives[LIST];
static struct ibv_sge receive_sge;
static struct ibv_wc completions[LIST];
static struct ibv_qp_ex *builder;

/* Steps the child from each SIGUSR1 to the next SIGUSR2. */
static int trace(pid_t child)
{
	bool stepping = false;
	int status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		if (WSTOPSIG(status) == SIGTRAP) {
			++*steps;
		} else {
			stepping = WSTOPSIG(status) == SIGUSR1;
			CHECK(stepping || WSTOPSIG(status) == SIGUSR2);
		}
		CHECK_OK(ptrace(stepping ? PTRACE_SINGLESTEP : PTRACE_CONT,
				child, NULL, NULL));
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static long __attribute__((noinline))
step_through(int (*volatile call)(void), int expected)
{
	const pid_t self = getpid();
	int result;

	*steps = 0;
	kill(self, SIGUSR1);
	result = call();
	kill(self, SIGUSR2);
	CHECK_EQ(result, expected);
	return *steps;
}

static int nothing(void)
{
	return 0;
}

static int post_send(void)
{
	static struct ibv_send_wr *bad_wr;

	return ibv_post_send(a.qp, &sends->wr, &bad_wr);
}

static int build_send(void)
{
	ibv_wr_start(builder);
	builder->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(builder);
	ibv_wr_set_sge(builder, sends->sge.lkey, sends->sge.addr, SIZE);
	return ibv_wr_complete(builder);
}

static int post_recv(void)
{
	static struct ibv_recv_wr *bad_wr;

	return ibv_post_recv(b.qp, receives, &bad_wr);
}

static int poll_cq(void)
{
	return ibv_poll_cq(b.recv_cq, LIST, completions);
}

static int poll_cq_ex(void)
{
	static struct ibv_poll_cq_attr attr;
	int err = ibv_start_poll(b.recv_cq_ex, &attr);

	if (!err)
		ibv_end_poll(b.recv_cq_ex);
	return !err;
}

enum stage {
	RECEIVE,
	SEND,
	POLL,
	POLL_EMPTY,
	STAGES
};

struct exchange {
	/* What to call each stage in the report; NULL leaves it out. */
	const char *names[STAGES];
	enum ibv_qp_type type;
	int count;
	unsigned int flags;
	bool extended;
};

static void prepare_lists(const struct exchange *exchange)
{
	receive_sge = sge_at(&b, 0, GRH_SIZE + SIZE);
	for (int i = 0; i < exchange->count; i++) {
		const bool last = i + 1 == exchange->count;

		prepare(&sends[i], &a, IBV_WR_SEND, 0, SIZE);
		sends[i].wr.send_flags |= exchange->flags;
		receives[i] =
			(struct ibv_recv_wr){ .sg_list = &receive_sge,
					      .num_sge = 1,
					      .next = last ? NULL :
							     &receives[i + 1] };
	}
	chain(sends, (size_t)exchange->count);
}

static void count_calls(const struct exchange *exchange)
{
	const size_t header = exchange->type == IBV_QPT_UD ? GRH_SIZE : 0;
	int (*const poll)(void) = exchange->extended ? poll_cq_ex : poll_cq;
	const long overhead = step_through(nothing, 0);
	long counts[STAGES][SAMPLES];

	use_builders = exchange->extended;
	OPEN_PAIR(.type = exchange->type, .depth = DEPTH);
	builder = ibv_qp_to_qp_ex(a.qp);
	prepare_lists(exchange);

	for (unsigned int i = 0; i < SAMPLES; i++) {
		fill_pattern(a.memory, SIZE, i);
		counts[RECEIVE][i] = step_through(post_recv, 0);
		counts[SEND][i] = step_through(
			exchange->extended ? build_send : post_send, 0);
		for (int sent = 0; sent < exchange->count; sent++)
			await(a.send_cq, IBV_WC_SUCCESS);
		/* A datagram may complete before it arrives. */
		usleep(1000);
		counts[POLL][i] = step_through(poll, exchange->count);
		counts[POLL_EMPTY][i] = step_through(poll, 0);
		CHECK(has_pattern(b.memory + header, SIZE, i));
	}

	for (int stage = 0; stage < STAGES; stage++)
		if (exchange->names[stage])
			printf("%s\t%ld\n", exchange->names[stage],
			       median(counts[stage], SAMPLES) - overhead);
	close_end(&a);
	close_end(&b);
}

int main(void)
{
	static const struct exchange exchanges[] = {
		{ { "post_recv", "post_send", "poll_cq", "poll_cq, empty" },
		  IBV_QPT_RC,
		  1,
		  0,
		  false },
		{ { NULL, "post_send, inline" },
		  IBV_QPT_RC,
		  1,
		  IBV_SEND_INLINE,
		  false },
		{ { NULL, "post_send, UD" }, IBV_QPT_UD, 1, 0, false },
		{ { "post_recv, list of 16", "post_send, list of 16",
		    "poll_cq, 16 entries" },
		  IBV_QPT_RC,
		  LIST,
		  0,
		  false },
		{ { NULL, "wr_start to wr_complete", "start_poll to end_poll" },
		  IBV_QPT_RC,
		  1,
		  0,
		  true },
	};
	pid_t child;

	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(steps != MAP_FAILED);
	child = fork();
	CHECK(child >= 0);
	if (child)
		return trace(child);

	CHECK_OK(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	/* The first call also binds its symbols. */
	step_through(nothing, 0);
	for (size_t i = 0; i < ARRAY_SIZE(exchanges); i++)
		count_calls(&exchanges[i]);
	return EXIT_SUCCESS;
}
