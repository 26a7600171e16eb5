// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report.h"

#include <stdarg.h>
#include <stdio.h>

static bool shows_everything;
static bool warned;

void report_everything(void)
{
	shows_everything = true;
}

__attribute__((format(printf, 2, 0))) static void
print_line(const char *label, const char *format, va_list arguments)
{
	FILE *stream = shows_everything ? stdout : stderr;

	fprintf(stream, "%-9s", label);
	vfprintf(stream, format, arguments);
	fputc('\n', stream);
}

#define PRINT_LINE(label, format)                     \
	do {                                          \
		va_list arguments;                    \
		va_start(arguments, format);          \
		print_line(label, format, arguments); \
		va_end(arguments);                    \
	} while (0)

bool report_ok(const char *format, ...)
{
	if (shows_everything)
		PRINT_LINE("ok", format);
	return true;
}

bool report_warning(const char *format, ...)
{
	PRINT_LINE("warning", format);
	warned = true;
	return true;
}

bool report_problem(const char *format, ...)
{
	PRINT_LINE("problem", format);
	return false;
}

void report_cure(const char *format, ...)
{
	PRINT_LINE("  cure", format);
}

bool has_warned(void)
{
	return warned;
}
