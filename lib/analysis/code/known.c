// SPDX-License-Identifier: MIT
#include "analysis/code/known.h"

#include <fnmatch.h>
#include <string.h>

#include "util/macros.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Each name is how a function's or a file's name begins; files in any case. The first row that fits
 * counts. Functions come first, since they may be linked into any file.
 */
static const struct known {
	enum code_kind kind;
	const char *const *functions;
	const char *const *files;
} known[] = {
	{ CODE_SHADER_COMPILER,
	  NAMES("aco::", "aco_compile", "brw_compile_", "elk_compile_", "ir3_compile",
		"nak_compile", "nir_opt_", "nir_lower_", "spirv_to_nir", "radv_compile",
		"gallivm_compile", "gallivm_jit", "_mesa_glsl_compile", "_mesa_glsl_link",
		"dxvk::DxbcCompiler", "dxvk::DxsoCompiler", "dxbc_spv::", "dxil_spv::",
		"vkd3d_shader_compile", "D3DCompile", "glslang::", "spirv_cross::"),
	  NAMES("d3dcompiler", "dxcompiler", "libdxcompiler", "libvkd3d-shader",
		"libnvidia-gpucomp", "libnvidia-glvkspirv", "libglslang", "libshaderc",
		"libSPIRV-Tools") },
	{ CODE_COLLECTOR,
	  NAMES("GC_gcollect", "GC_try_to_collect", "GC_collect_a_little", "GC_stopped_mark",
		"GC_mark_", "GC_finish_collection", "sgen_perform_collection", "mono_gc_collect",
		"il2cpp_gc_collect", "WKS::gc_heap::garbage_collect",
		"SVR::gc_heap::garbage_collect", "luaC_step", "luaC_fullgc", "lua_gc", "lj_gc_step",
		"lj_gc_fullgc", "gc_collect_main", "v8::internal::Heap::CollectGarbage",
		"CollectGarbage", "UE::GC::") },
	{ CODE_LINKER, NAMES("_dl_runtime_resolve") },
	{ CODE_LOADER, NAMES("LdrLoadDll", "dlopen", "dlmopen", "_dl_open") },
	{ CODE_BASE,
	  NAMES("std::", "__gnu_cxx::", "__gthread_", "core::", "alloc::", "<core::", "<alloc::",
		"<std::", "operator new", "operator delete", "__mem", "__str", "_mm_", "_mm256_",
		"__mingw", "__chkstk", "___chkstk", "__libc_", "katra_"),
	  NAMES("libc.so", "libc-2", "libm.so", "libmvec", "libpthread", "libdl.so", "librt.so",
		"ld-linux", "ld-2", "[vdso", "linux-vdso", "linux-gate", "libgcc_s", "libstdc++",
		"libc++", "libwinpthread", "libkatra", "katra.dll", "libz.so", "zlib1", "libzstd",
		"liblz4", "liblzma", "libpng", "libjpeg", "libvorbis", "libogg", "libSDL", "SDL2",
		"SDL3", "libphysfs", "libX11", "libxcb", "libwayland", "ntdll.", "kernel32.",
		"kernelbase.", "ucrtbase.", "msvcr", "msvcp", "vcruntime", "user32.", "gdi32.",
		"win32u.", "winmm.", "wow64", "wine-preloader", "wine64-preloader") },
	{ CODE_LLVM, NULL, NAMES("libLLVM") },
	{ CODE_OVERLAY, NULL,
	  NAMES("gameoverlayrenderer", "steamoverlayvulkanlayer", "libMangoHud", "libvkbasalt",
		"libVkLayer_MESA_overlay", "libobs_glcapture", "libVkLayer_obs", "EOSOVH",
		"DiscordHook", "RTSSHooks") },
	{ CODE_GRAPHICS, NULL,
	  NAMES("libvulkan", "libVkLayer", "libGL.", "libGLX", "libGLES", "libGLdispatch", "libEGL",
		"libOpenGL", "libglapi", "libgallium", "libdrm", "libgbm", "libnvidia", "amdvlk",
		"radeonsi_dri", "iris_dri", "swrast_dri", "zink_dri", "d3d8.", "d3d9.", "d3d10",
		"d3d11.", "d3d12", "dxgi.", "ddraw.", "libdxvk", "libvkd3d", "wined3d.",
		"winevulkan.", "vulkan-1.", "opengl32.", "winex11.", "winewayland.") },
};

/* These would be the start of too many names of games' own. */
static const char *const base_functions[] = { "memcpy", "memmove", "memset",  "memcmp", "strlen",
					      "malloc", "calloc",  "realloc", "free" };

static const char *const compiler_threads[] = { "*:sh[0-9]*", "*:shlo[0-9]*", "*:glsl[0-9]*",
						"dxvk-shader*" };

static const char *const words[] = {
	[CODE_OVERLAY] = "an overlay",
	[CODE_SHADER_COMPILER] = "a shader compiler",
	[CODE_COLLECTOR] = "the garbage collector",
	[CODE_LINKER] = "the dynamic linker",
	[CODE_LOADER] = "the dynamic linker",
};

static bool begins_with_any(const char *name, const char *const *starts,
			    int (*compare)(const char *, const char *, size_t))
{
	for (; name && starts && *starts; starts++)
		if ((*name | 0x20) == (**starts | 0x20) && !compare(name, *starts, strlen(*starts)))
			return true;
	return false;
}

enum code_kind kind_of_frame(const struct ktr_frame *frame)
{
	const char *file = frame->module ? frame->module->name : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (begins_with_any(frame->function, known[i].functions, strncmp) ||
		    begins_with_any(file, known[i].files, strncasecmp))
			return known[i].kind;
	for (size_t i = 0; frame->function && i < ARRAY_SIZE(base_functions); i++)
		if (!strcmp(frame->function, base_functions[i]))
			return CODE_BASE;
	/* Debug data gives inlined templates no namespace, but it does give their header. */
	if (frame->file && strstr(frame->file, "/include/c++/"))
		return CODE_BASE;
	return frame->module ? CODE_GAME : CODE_BASE;
}

/*
 * The innermost frame that tells counts, so a driver that loads a library is linking. An overlay
 * lies between the game and the driver in every present, so it counts only where it works itself.
 * An emulator calls LLVM for its own ends.
 */
enum code_kind kind_of_stack(const struct ktr_stack *stack, const struct ktr_frame **telling)
{
	const struct ktr_frame *llvm = NULL;
	bool working = true;

	for (size_t i = 0; i < stack->count; i++) {
		enum code_kind kind = kind_of_frame(&stack->frames[i]);

		*telling = &stack->frames[i];
		if (kind >= CODE_SHADER_COMPILER || (kind == CODE_OVERLAY && working))
			return kind;
		if (llvm && kind == CODE_GAME)
			return CODE_GAME;
		if (llvm && kind == CODE_GRAPHICS)
			break;
		if (kind == CODE_LLVM)
			llvm = &stack->frames[i];
		working &= kind == CODE_BASE;
	}
	*telling = llvm;
	return llvm ? CODE_SHADER_COMPILER : CODE_GAME;
}

bool is_compiler_thread(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(compiler_threads); i++)
		if (!fnmatch(compiler_threads[i], name, 0))
			return true;
	return false;
}

const char *code_kind_text(enum code_kind kind)
{
	return words[kind];
}

bool is_drivers_stack(const struct ktr_stack *stack)
{
	for (size_t i = stack->whole ? stack->count : 0; i > 0; i--) {
		enum code_kind kind = kind_of_frame(&stack->frames[i - 1]);

		if (kind != CODE_BASE)
			return kind == CODE_GRAPHICS;
	}
	return false;
}
