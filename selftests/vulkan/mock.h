/* SPDX-License-Identifier: MIT */
/* The mock layer's figures, and the inputs on which it fails. */
#ifndef KATRA_SELFTESTS_MOCK_H
#define KATRA_SELFTESTS_MOCK_H

#define MOCK_COMPILE_NS 12345
#define MOCK_REFUSED_SIZE 77777 /* of an allocation */
#define MOCK_REFUSED_BATCHES 7 /* in a submit */
#define MOCK_PLANE_SIZE 512 /* times the plane's aspect bit */

#endif
