// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "interface.h"
#include "nldev.h"
#include "rovectl.h"

#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char usage[] =
	"Usage: rovectl up [--name NAME] NETDEV    add a device to an interface\n"
	"       rovectl up [--name NAME] --local   add one for this host alone\n"
	"       rovectl down [WHICH]               delete devices\n"
	"       rovectl status [--json] [WHICH]    show devices and their GIDs\n"
	"       rovectl doctor [--strict] [WHICH]  try a transfer, or say why not\n"
	"       rovectl --help | --version\n"
	"WHICH is a device, its interface or --local. By default it is all.\n";

static const struct option options[] = { { "help", no_argument, NULL, 'h' },
					 { "json", no_argument, NULL, 'j' },
					 { "local", no_argument, NULL, 'l' },
					 { "name", required_argument, NULL,
					   'n' },
					 { "strict", no_argument, NULL, 's' },
					 { "version", no_argument, NULL, 'V' },
					 {} };

static const struct command {
	const char *name;
	int (*run)(const struct request *request);
} commands[] = { { "up", run_up },
		 { "down", run_down },
		 { "status", run_status },
		 { "doctor", run_doctor },
		 {} };

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static void insist(bool holds, const char *rule)
{
	if (!holds)
		errx(EXIT_USAGE, "%s; see rovectl --help", rule);
}

static void set_target(struct request *request, const char *target)
{
	insist(!request->target, "give one interface, device or --local");
	request->target = target;
}

/* It becomes a file's name, and part of a line that people paste. */
static bool is_good_name(const char *name)
{
	const size_t length = strlen(name);

	return length && length < DEVICE_NAME_SIZE && !strchr("-.", *name) &&
	       strspn(name, NAME_CHARACTERS) == length;
}

static void take_option(struct request *request, int option)
{
	switch (option) {
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	case 'V':
		puts("rovectl " ROVE_VERSION);
		exit(EXIT_SUCCESS);
	case 'j':
		request->as_json = true;
		break;
	case 'l':
		set_target(request, PRIVATE_LINK);
		break;
	case 'n':
		insist(is_good_name(optarg),
		       "a name has up to 63 letters, digits and _, and after the first also - and .");
		request->name = optarg;
		break;
	case 's':
		request->is_strict = true;
		break;
	default:
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

int main(int argc, char **argv)
{
	const struct command *command = commands;
	struct request request = {};
	int option, status;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1)
		take_option(&request, option);

	insist(optind < argc, "give a command");
	while (command->name && strcmp(command->name, argv[optind]) != 0)
		command++;
	insist(command->name, "there is no such command");
	while (++optind < argc)
		set_target(&request, argv[optind]);

	insist(request.target || command->run != run_up,
	       "up needs an interface, or --local");
	insist(!request.name || command->run == run_up, "--name is for up");
	insist(!request.as_json || command->run == run_status,
	       "--json is for status");
	insist(!request.is_strict || command->run == run_doctor,
	       "--strict is for doctor");

	/* Our lines and those of libibverbs then keep their order in a log. */
	setlinebuf(stdout);
	status = command->run(&request);
	if (ferror(stdout))
		errx(EXIT_FAILURE, "cannot write the output");
	return status;
}
