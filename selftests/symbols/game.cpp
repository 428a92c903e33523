// SPDX-License-Identifier: MIT
// Something to name. It needs no library, so that it builds for every target.

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

volatile int sink = VERSION;

extern "C" APART void rest(int value)
{
	sink = value;
}

namespace pak
{

INLINED void checksum(int value)
{
	rest(value * 31); // line:checksum
}

template <typename T> struct Reader {
	INLINED void next(T value)
	{
		checksum(value + sink); // line:next
		sink = 2;
	}
};

} // namespace pak

struct Level {
	EXPORT void Stream(int chunks, const char *name);
};

extern "C" APART EXPORT void first_export(void)
{
	rest(1);
	sink = 1;
}

static APART void decompress(int value)
{
	sink = 0;
	pak::Reader<int>().next(value); // line:decompress
	sink = 3;
}

APART void Level::Stream(int chunks, const char *name)
{
	decompress(chunks + *name); // line:Stream
	sink = VERSION;
}
