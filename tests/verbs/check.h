/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Checks that end the process, and with it one test. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                     \
	do {                                                                 \
		if (!(condition)) {                                          \
			printf("%s:%d: not true: %s (errno %d)\n", __FILE__, \
			       __LINE__, #condition, errno);                 \
			exit(EXIT_FAILURE);                                  \
		}                                                            \
	} while (0)

#define CHECK_EQ(actual, expected)                                       \
	check_equal((long long)(actual), (long long)(expected), #actual, \
		    __FILE__, __LINE__)

#define CHECK_OK(call) CHECK_EQ(call, 0)

/* For a verb that returns an object. */
#define CHECK_REFUSED(call, expected)      \
	do {                               \
		errno = 0;                 \
		CHECK(!(call));            \
		CHECK_EQ(errno, expected); \
	} while (0)

static inline void check_equal(long long actual, long long expected,
			       const char *text, const char *file, int line)
{
	if (actual == expected)
		return;
	printf("%s:%d: %s is %lld (%#llx), not %lld\n", file, line, text,
	       actual, (unsigned long long)actual, expected);
	exit(EXIT_FAILURE);
}

#endif
