/* SPDX-License-Identifier: MIT */
/*
 * <katra.h> for a Windows program that runs under Wine. Include this in its place; there is
 * nothing to link. On Windows itself, and under Wine without katra, each call is a load and a
 * branch. It needs GCC or Clang, and lacks katra_attach(), katra_detach() and katra_statistic().
 */
#ifndef KATRA_WINDOWS_H
#define KATRA_WINDOWS_H

#include <stddef.h>
#include <stdint.h>
#include <windows.h>

#include <katra/bridge.h>
#include <katra/vocabulary.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef LONG WINAPI katra_unix_call(uint64_t table, unsigned int code, void *arguments);
typedef const volatile uint32_t katra_words[];

/* One of each in every executable or DLL. */
__attribute__((selectany)) uint32_t katra_windows_fixed_groups = 0;
__attribute__((selectany)) katra_words *katra_windows_control =
	(katra_words *)&katra_windows_fixed_groups;
__attribute__((selectany)) katra_unix_call *katra_windows_unix_call = NULL;
__attribute__((selectany)) uint64_t katra_windows_table = 0;

/* These come first to make the functions of <katra.h> static. */
struct katra_event;
static inline void katra_write(uint32_t word, uint64_t first, const void *rest);
static inline void katra_write_event(const struct katra_event *event);
static inline uint64_t katra_write_string(const char *text, size_t length);
static inline uint64_t katra_write_text(unsigned int kind, enum katra_phase phase, const char *name,
					int64_t value);
static inline void katra_write_frame(void);
static inline uint64_t katra_span_id(void);
static inline int katra_pause(void);
static inline int katra_resume(void);
static inline int katra_snapshot(void);
static inline uint32_t katra_session(void);
static inline uint32_t katra_thread_id(void);

#ifdef __cplusplus
}
#endif

#define katra_control (*katra_windows_control)
#include <katra.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What Linux's -ENOTCONN is. */
#define KATRA_NOT_RECORDING (-107)

static inline uint64_t katra_windows_call(enum katra_bridge_function function, uint64_t a,
					  uint64_t b, uint64_t c, uint64_t d)
{
	struct katra_bridge_call call = { (uint64_t)function, { a, b, c, d }, 0 };

	if (katra_windows_table)
		katra_windows_unix_call(katra_windows_table, 0, &call);
	return call.result;
}

/* Wine 8 and later export a pointer to it, and earlier releases only the function. */
static inline katra_unix_call *katra_windows_find_unix_call(void)
{
	HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
	uintptr_t pointer = (uintptr_t)GetProcAddress(ntdll, "__wine_unix_call_dispatcher");

	if (pointer)
		return *(katra_unix_call **)pointer;
	return (katra_unix_call *)(uintptr_t)GetProcAddress(ntdll, "__wine_unix_call");
}

static inline void katra_windows_greet(void)
{
	struct katra_bridge_hello hello = { KATRA_BRIDGE_MAGIC, 0, 0 };
	HANDLE zero = CreateFileW(L"\\\\?\\unix\\dev\\zero", GENERIC_READ,
				  FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
	DWORD size;

	if (zero == INVALID_HANDLE_VALUE)
		return;
	if (ReadFile(zero, &hello, sizeof(hello), &size, NULL) && hello.table) {
		katra_windows_table = hello.table;
		if (hello.control == (uintptr_t)hello.control)
			katra_windows_control = (katra_words *)(uintptr_t)hello.control;
		else
			katra_windows_fixed_groups = KATRA_GROUPS_ALL;
	}
	CloseHandle(zero);
}

/* Runs by itself, except in a program without a C runtime. */
__attribute__((constructor(101))) static inline void katra_windows_connect(void)
{
	DWORD error = GetLastError();

	if (!katra_windows_unix_call) {
		katra_windows_unix_call = katra_windows_find_unix_call();
		if (katra_windows_unix_call)
			katra_windows_greet();
	}
	SetLastError(error);
}

static inline void katra_write(uint32_t word, uint64_t first, const void *rest)
{
	katra_windows_call(KATRA_BRIDGE_WRITE, word, first, (uintptr_t)rest, 0);
}

static inline void katra_write_event(const struct katra_event *event)
{
	katra_windows_call(KATRA_BRIDGE_WRITE_EVENT, (uintptr_t)event, (uintptr_t)event->payload, 0,
			   0);
}

static inline uint64_t katra_write_string(const char *text, size_t length)
{
	return katra_windows_call(KATRA_BRIDGE_WRITE_STRING, (uintptr_t)text, length, 0, 0);
}

static inline uint64_t katra_write_text(unsigned int kind, enum katra_phase phase, const char *name,
					int64_t value)
{
	return katra_windows_call(KATRA_BRIDGE_WRITE_TEXT, kind, phase, (uintptr_t)name, value);
}

static inline void katra_write_frame(void)
{
	katra_windows_call(KATRA_BRIDGE_WRITE_FRAME, 0, 0, 0, 0);
}

static inline uint64_t katra_span_id(void)
{
	return katra_windows_call(KATRA_BRIDGE_SPAN_ID, 0, 0, 0, 0);
}

static inline int katra_windows_command(enum katra_bridge_function function)
{
	return katra_windows_table ? (int)katra_windows_call(function, 0, 0, 0, 0) :
				     KATRA_NOT_RECORDING;
}

static inline int katra_pause(void)
{
	return katra_windows_command(KATRA_BRIDGE_PAUSE);
}

static inline int katra_resume(void)
{
	return katra_windows_command(KATRA_BRIDGE_RESUME);
}

static inline int katra_snapshot(void)
{
	return katra_windows_command(KATRA_BRIDGE_SNAPSHOT);
}

static inline uint32_t katra_session(void)
{
	return (uint32_t)katra_windows_call(KATRA_BRIDGE_SESSION, 0, 0, 0, 0);
}

static inline uint32_t katra_thread_id(void)
{
	return (uint32_t)katra_windows_call(KATRA_BRIDGE_THREAD_ID, 0, 0, 0, 0);
}

#ifdef __cplusplus
}
#endif

#endif /* KATRA_WINDOWS_H */
