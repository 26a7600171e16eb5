// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: verbs-tests [PART_OF_NAME] */
#include "harness.h"

#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_PER_TEST 120
#define EXIT_SKIPPED 77

static struct test *tests, **last_test = &tests;
static const struct test *running;

void add_test(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void skip(const char *reason)
{
	printf("SKIP verbs.%s: %s\n", running->name, reason);
	exit(EXIT_SKIPPED);
}

bool kernel_is_at_least(int major, int minor)
{
	struct utsname system;
	char wanted[32];

	CHECK_OK(uname(&system));
	snprintf(wanted, sizeof(wanted), "%d.%d", major, minor);
	return strverscmp(system.release, wanted) >= 0;
}

void shell(const char *command)
{
	CHECK_OK(system(command));
}

static bool run(const struct test *test)
{
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	if (!child) {
		running = test;
		use_builders = test->with_builders;
		alarm(SECONDS_PER_TEST);
		test->run();
		exit(EXIT_SUCCESS);
	}

	CHECK_EQ(waitpid(child, &status, 0), child);
	if (WIFSIGNALED(status))
		puts(strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == EXIT_SKIPPED)
		return true;
	printf("%s verbs.%s\n", status ? "FAIL" : "PASS", test->name);
	return !status;
}

int main(int argc, char **argv)
{
	bool passed = true;

	setlinebuf(stdout);
	for (const struct test *test = tests; test; test = test->next)
		if (argc < 2 || strstr(test->name, argv[1]))
			passed &= run(test);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
