// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * As stream.c, for messages over TCP between the lab's two addresses.
 *
 *	size=BYTES  count=MESSAGES_IN_A_ROUND  peer=ADDRESS
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "measure.h"

#define ROUNDS 5

static int bound_to(const char *text, struct sockaddr_in *address)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	socklen_t length = sizeof(*address);

	*address = (struct sockaddr_in){ .sin_family = AF_INET };
	CHECK_EQ(inet_pton(AF_INET, text, &address->sin_addr), 1);
	CHECK_OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	CHECK_OK(bind(fd, (struct sockaddr *)address, length));
	CHECK_OK(getsockname(fd, (struct sockaddr *)address, &length));
	return fd;
}

static size_t moved(ssize_t result)
{
	CHECK(result > 0 || errno == EAGAIN);
	return result > 0 ? result : 0;
}

static void pass(int from, const uint8_t *source, int to, uint8_t *target,
		 size_t size)
{
	for (size_t sent = 0, received = 0; received < size;) {
		if (sent < size)
			sent += moved(send(from, source + sent, size - sent,
					   MSG_DONTWAIT));
		received += moved(recv(to, target + received, size - received,
				       MSG_DONTWAIT));
	}
}

int main(int argc, char **argv)
{
	const size_t size = number(argv, "size", "64");
	const long count = number(argv, "count", "256");
	uint8_t *source = malloc(size), *target = malloc(size);
	struct sockaddr_in near, far;
	const int client = bound_to("192.0.2.1", &near);
	const int listener = bound_to(setting(argv, "peer", "192.0.2.2"), &far);
	long times[ROUNDS];
	int server;

	CHECK(source && target && count > 0);
	CHECK_OK(listen(listener, 1));
	CHECK_OK(connect(client, (struct sockaddr *)&far, sizeof(far)));
	server = accept(listener, NULL, NULL);
	CHECK(server >= 0);

	for (unsigned int round = 0; round < ROUNDS; round++) {
		fill_pattern(source, size, round);
		times[round] = -now();
		for (long i = 0; i < count; i++)
			pass(client, source, server, target, size);
		times[round] = (times[round] + now()) / count;
		CHECK(has_pattern(target, size, round));
	}
	printf("%ld\n", median(times, ROUNDS));
	free(source);
	free(target);
	return EXIT_SUCCESS;
}
