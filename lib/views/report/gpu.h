/* SPDX-License-Identifier: MIT */
/* The GPU's and the display's parts of the text, the JSON and the page. */
#ifndef KATRA_REPORT_GPU_H
#define KATRA_REPORT_GPU_H

#include "views/report/report.h"

/* Says which times the swapchain's statistics are of, if the display gave any. */
void print_display(FILE *out, const struct swapchain *swapchain);
void print_gpu_use(FILE *out, const struct analysis *analysis);

/* Each adds members to the object in hand. */
void put_display_of_swapchain(struct json_writer *json, const struct swapchain *swapchain);
void put_display_of_frame(struct json_writer *json, const struct frame *frame);
void put_video_memory(struct json_writer *json, const struct hitch *hitch);
void put_gpu_use(struct json_writer *json, const struct gpu_use *use);
void put_gpu_marks(struct json_writer *json, const struct hitch *hitch);

#endif
