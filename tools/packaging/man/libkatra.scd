; SPDX-License-Identifier: MIT
# SYNOPSIS

```
#include <katra.h>

KATRA_ZONE(name);
uint64_t katra_zone_begin(const char *name);
void katra_zone_end(uint64_t zone);
void katra_counter(const char *name, int64_t value);
void katra_mark(const char *name);
void katra_frame_mark(void);

bool katra_enabled(void);
bool katra_group_enabled(uint32_t groups);
int katra_pause(void);
int katra_resume(void);
int katra_snapshot(void);

void katra_emit_file(unsigned int kind, enum katra_phase phase, uint64_t span,
                     const struct katra_file_payload *payload);
void katra_emit_none(unsigned int kind, enum katra_phase phase, uint64_t span);
void katra_emit(const struct katra_event *event);
uint64_t katra_span_id(void);
uint64_t katra_string(const char *text);

int katra_attach(void);
void katra_detach(void);
uint32_t katra_session(void);
uint32_t katra_thread_id(void);
uint32_t katra_statistic(enum katra_statistic which);
```

Compile and link with the flags that *pkg-config --cflags --libs katra* prints.

# DESCRIPTION

libkatra puts a program's own events on katra's timeline. A report can then say
that a frame was late in "load level", and not only in a read. The library is
for C and C++, and needs only libc.

There is nothing to set up. Under *katra-record*(1) the library attaches to the
recording by itself. When nothing is recording, writing an event costs one load
and a branch.

Any thread may call any function, and so may a signal handler. A child of
*vfork*(2) must call none. No function changes _errno_ or waits for the
recorder: if the buffer is full, the event is dropped and counted.

## Zones, counters, marks and frames

A name is copied, so it may be built at run time.

*KATRA_ZONE*(_name_)
	Records a zone, which is a named span of time, from here to the end of the
	enclosing block.

*katra_zone_begin*(), *katra_zone_end*()
	Record a zone that is not a block. Give the second what the first returned.

*katra_counter*()
	Records the present level of a named quantity.

*katra_mark*()
	Records a named moment.

*katra_frame_mark*()
	Ends one frame and starts the next. A program that presents with Vulkan or
	OpenGL does not need it, because its presents end its frames.

## Controlling the recording

*katra_enabled*()
	Says whether the program's own events are being recorded. Use it to skip
	work that only an event needs.

*katra_group_enabled*()
	Says the same for any of _groups_, a mask of values such as
	*KATRA_GROUP_VULKAN*.

*katra_pause*(), *katra_resume*()
	Pause and resume the whole recording, the kernel's events included. Use them
	around menus and loading screens.

*katra_snapshot*()
	Asks a flight recorder (*katra record --flight*) to save what it holds.

## Typed events

An event has a _kind_, which *katra-kinds*(1) lists, such as
*KATRA_KIND_FILE_READ*. Its _phase_ is *KATRA_PHASE_INSTANT*,
*KATRA_PHASE_BEGIN*, *KATRA_PHASE_END* or *KATRA_PHASE_COUNTER*. A begin and its
end have the same _span_. An event that nothing refers to may give 0.

Each type of payload in _<katra/payloads.h>_ has a function of the same form as
*katra_emit_file*(). The others are *katra_emit_mem*(), *katra_emit_sync*(),
*katra_emit_thread*(), *katra_emit_d3d12*(), *katra_emit_vulkan*(),
*katra_emit_gpu*(), *katra_emit_io*(), *katra_emit_katra*(),
*katra_emit_shader*(), *katra_emit_cache*(), *katra_emit_present*(),
*katra_emit_decompress*(), *katra_emit_raw*(), *katra_emit_named*(),
*katra_emit_calls*() and *katra_emit_sum*().
_<katra/views.h>_ names the values of the d3d12, vulkan and raw payloads.

*katra_emit_none*()
	Records an event without a payload.

*katra_emit*()
	Records a *struct katra_event*. Besides _kind_, _phase_ and _span_, it has
	the _request_ that the event belongs to, two spans that are its _causes_,
	the _resource_ that it concerns, and an _estimate_ of its cost. A field that
	is zero is left out. _payload_ points to a struct of the type
	_payload_type_.

*KATRA_CALL*(_kind_, _call_), *KATRA_D3D12*(_call_)
	Make a _kind_ that also says which Vulkan or Direct3D 12 call it was.

*katra_span_id*()
	Returns an id that no other span of the process has. Its top bit is set, so
	it cannot clash with small ids of your own.

*katra_string*()
	Sends a text to the trace, and returns the key that stands for it in a
	payload. It returns 0 when nothing is recording. Call it for each event and
	keep no keys, since a later recording does not know an earlier one's texts.

*katra_hash*(_text_, _length_)
	Computes the same key, which is the FNV-1a 64 hash, but sends nothing.

The header also declares functions whose names begin with katra_write. They are
the second halves of those above, and do not ask whether events are enabled.

## Attaching

*katra_detach*(), *katra_attach*()
	Let go of the recording, and take it up again. Loading the library attaches,
	so only code that runs before its constructor, or after *katra_detach*(),
	needs *katra_attach*().

*katra_session*()
	Returns the recording's id, or 0 if there is none. A recording may start
	while the program runs, so send lasting state again when the id changes.

*katra_thread_id*()
	Returns the calling thread's id as the trace has it, or 0 when nothing is
	recording. In a container it can differ from *gettid*(2).

*katra_statistic*()
	Says how often the process has left the fast path. *KATRA_STAT_RESTARTS*
	counts writes that were interrupted and made again, and
	*KATRA_STAT_FALLBACKS* those that were made without restartable sequences.

# RETURN VALUE

*katra_pause*(), *katra_resume*(), *katra_snapshot*() and *katra_attach*()
return 0, or *-ENOTCONN* when nothing is recording the process.

# EXAMPLES

This program runs 60 frames, and stalls in one of them.

```
#include <katra.h>
#include <unistd.h>

int main(void)
{
    for (int frame = 0; frame < 60; frame++) {
        usleep(10000);
        if (frame == 30) {
            KATRA_ZONE("load level");
            usleep(400000);
        }
        katra_frame_mark();
    }
}
```

Save it as _game.c_. Then build it, record it and read the report:

```
cc game.c -o game $(pkg-config --cflags --libs katra)
katra record -o game.ktr -- ./game
katra report game.ktr
```

# NOTES

Ship _libkatra.so.1_ beside the game. Players need neither katra's tools nor its
module. A Windows program includes _<katra_windows.h>_, and links nothing.
That header lacks *katra_attach*(), *katra_detach*() and *katra_statistic*().

# SEE ALSO

*katra*(1), *katra-record*(1), *katra-report*(1), *katra-kinds*(1), and
_PREFIX/share/doc/katra/developers/instrumenting.md_
