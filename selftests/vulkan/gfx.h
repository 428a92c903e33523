/* SPDX-License-Identifier: MIT */
/*
 * Enough Vulkan 1.3 for a test program that presents, compiles pipelines and allocates memory.
 * Any failure ends the program. Link $(GFX_OBJECTS) and $(GFX_LDLIBS), and compile with
 * $(GFX_CFLAGS).
 *
 *	struct gfx gfx = { 0 };
 *	struct gfx_window window = { 0 };
 *
 *	gfx_open(&gfx);
 *	gfx_window_open(&gfx, &window);
 *	for (int i = 0; i < 100; i++)
 *		gfx_frame(&gfx, &window);
 */
#ifndef KATRA_SELFTESTS_GFX_H
#define KATRA_SELFTESTS_GFX_H

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#define GFX_CHECK(call) gfx_check(call, #call)
#define GFX_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
/* An extension's function, which the loader does not export. */
#define GFX_CALL(gfx, name) ((PFN_##name)gfx_function(gfx, #name))

#define GFX_MAX_IMAGES 8

struct gfx {
	/* Optional, before gfx_open(). */
	const char *const *extensions; /* more for the device, up to a NULL */
	void *features; /* more to chain into its create info */

	VkInstance instance;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandPool pool;
	VkCommandBuffer commands;
	VkFence fence;
	VkDescriptorSetLayout set_layout; /* one storage buffer */
	VkPipelineLayout layout; /* that set, and a push constant of 4 bytes */
};

struct gfx_window {
	/* Optional, before gfx_window_open() or gfx_window_recreate(). */
	uint32_t size; /* in pixels each way; 64 by default */
	VkPresentModeKHR mode; /* immediate by default */

	void *connection;
	uint32_t id;
	VkSurfaceKHR surface;
	VkSwapchainKHR swapchain;
	VkImage images[GFX_MAX_IMAGES];
	VkSemaphore acquired, drawn[GFX_MAX_IMAGES];
	uint32_t index; /* of the image last acquired */
};

struct gfx_buffer {
	VkBuffer buffer;
	VkDeviceMemory memory;
};

/* A compute job that takes as long as one likes. */
struct gfx_job {
	VkPipeline pipeline;
	struct gfx_buffer output;
	VkDescriptorPool pool;
	VkDescriptorSet set;
};

struct gfx_spirv {
	const uint32_t *code;
	size_t size;
};

extern const struct gfx_spirv gfx_spin_comp, gfx_plain_vert, gfx_plain_frag;

void gfx_check(VkResult result, const char *call);
PFN_vkVoidFunction gfx_function(const struct gfx *gfx, const char *name);

/* One vkCreateFence(), and nothing else that the layer records but the device. */
void gfx_open(struct gfx *gfx);
void gfx_close(struct gfx *gfx);
void gfx_name(struct gfx *gfx, VkObjectType type, uint64_t handle, const char *name);

/* gfx_begin() starts gfx->commands. gfx_submit() ends and submits it, and gfx_wait() waits. */
VkCommandBuffer gfx_begin(struct gfx *gfx);
void gfx_submit(struct gfx *gfx, VkSemaphore wait, VkSemaphore signal);
void gfx_wait(struct gfx *gfx);

/* Memory is of the first type, which on lavapipe is the only one, and is host-visible. */
VkDeviceMemory gfx_allocate(struct gfx *gfx, VkDeviceSize size, const void *chain);
VkBuffer gfx_buffer(struct gfx *gfx, VkDeviceSize size, VkBufferUsageFlags usage);
VkImage gfx_image(struct gfx *gfx, uint32_t size, VkImageTiling tiling, VkImageUsageFlags usage);
struct gfx_buffer gfx_bound_buffer(struct gfx *gfx, VkDeviceSize size, VkBufferUsageFlags usage);
void gfx_free_buffer(struct gfx *gfx, struct gfx_buffer buffer);
/* Takes a colour image from one layout to another, after and before all other work. */
void gfx_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);

VkShaderModule gfx_shader(struct gfx *gfx, struct gfx_spirv spirv);
/*
 * Compiles a compute pipeline, on any thread. A @complexity of 256 takes tens of ms, and each
 * @seed makes another shader. Set MESA_SHADER_CACHE_DISABLE=true to defeat the driver's own cache.
 */
VkPipeline gfx_compile(struct gfx *gfx, uint32_t seed, uint32_t complexity);

void gfx_job_open(struct gfx *gfx, struct gfx_job *job);
/* The GPU's time grows with @rounds. The first run includes lavapipe's code generation. */
void gfx_job_record(struct gfx *gfx, const struct gfx_job *job, uint32_t rounds);
void gfx_job_close(struct gfx *gfx, struct gfx_job *job);

void gfx_window_open(struct gfx *gfx, struct gfx_window *window);
void gfx_window_recreate(struct gfx *gfx, struct gfx_window *window);
void gfx_window_close(struct gfx *gfx, struct gfx_window *window);

/* gfx_draw() acquires an image, submits a clear of it, and waits for the fence. */
void gfx_draw(struct gfx *gfx, struct gfx_window *window);
void gfx_present(struct gfx *gfx, struct gfx_window *windows, uint32_t count);
void gfx_frame(struct gfx *gfx, struct gfx_window *window);

#endif
