// SPDX-License-Identifier: MIT
#include "doctor.h"

#include <stdarg.h>

static const struct {
	const char *name;
	void (*run)(struct finding *finding); /* sets no text where it does not apply */
} checks[] = {
	{ "module", check_module },	      { "version", check_version },
	{ "headers", check_headers },	      { "secure boot", check_secure_boot },
	{ "permissions", check_permissions }, { "kernel data", check_source },
	{ "clocksource", check_clock },	      { "rseq", check_rseq },
	{ "vulkan layer", check_layer },      { "preload", check_preload },
	{ "32-bit shims", check_32_bit },     { "symbols", check_symbols },
};

void found(struct finding *finding, enum verdict verdict, const char *format, ...)
{
	va_list args;

	finding->verdict = verdict;
	va_start(args, format);
	finding->text = xvasprintf(format, args);
	va_end(args);
}

void mend_with(struct finding *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	finding->fix = xvasprintf(format, args);
	va_end(args);
}

void doctor_examine(finding_vector *findings)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct finding finding = { .check = checks[i].name };

		checks[i].run(&finding);
		if (finding.text)
			*vector_add(findings) = finding;
	}
}

void findings_free(finding_vector *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].text);
		free(findings->items[i].fix);
	}
	free(findings->items);
}
