/* SPDX-License-Identifier: MIT */
/* The commands that install what is missing, for this distribution and this copy of katra. */
#ifndef KATRA_DOCTOR_REMEDIES_H
#define KATRA_DOCTOR_REMEDIES_H

#include "doctor.h"

enum package {
	PACKAGE_VULKAN_LOADER,
	PACKAGE_LLVM,
};

/* These two give no command where the distribution is unknown, or keeps no packages. */
void mend_with_package(struct finding *finding, enum package package);
void mend_with_headers(struct finding *finding);

void mend_with_module(struct finding *finding);

/* For a damaged installation. @first is what to run before `make`, if it came from the sources. */
void mend_by_reinstalling(struct finding *finding, const char *first);

#endif
