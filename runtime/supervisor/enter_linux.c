// libcontainer starts PID 1 as uid 0, and agents refuse to run as root. So before Go starts any
// thread, which would forbid it, PID 1 moves into a user namespace with the caller's own ids. That
// namespace owns none of the sandbox's mounts, and no further one can be made in it.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "enter_linux.h"

// The keeper waits for this pipe to close before it makes /proc/sys read-only.
enum { ENTERED_FD = 4 };

int asb_entered;

static void check(long result, const char *what)
{
	if (result < 0) {
		dprintf(STDERR_FILENO, "%s: %s\n", what, strerror(errno));
		_exit(125);
	}
}

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	check(fd, path);
	check(write(fd, text, strlen(text)), path);
	close(fd);
}

static void map(const char *path, unsigned id)
{
	char line[32];
	snprintf(line, sizeof line, "%u 0 1", id);
	put(path, line);
}

static void keep_only(unsigned kept)
{
	for (int cap = 0; prctl(PR_CAPBSET_READ, cap) >= 0; cap++)
		if (cap >= 32 || !(kept & 1u << cap))
			check(prctl(PR_CAPBSET_DROP, cap), "drop a capability");
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = { { .effective = kept, .permitted = kept } };
	check(syscall(SYS_capset, &header, sets), "drop capabilities");
}

__attribute__((constructor)) static void enter(void)
{
	const char *identity = getenv("_ASB_IDENTITY");
	unsigned uid, gid, kept;
	if (getpid() != 1 || !identity || sscanf(identity, "%u %u %u", &uid, &gid, &kept) != 3)
		return;
	check(unshare(CLONE_NEWUSER), "make the commands' user namespace");
	map("/proc/self/uid_map", uid);
	map("/proc/self/gid_map", gid);
	put("/proc/sys/user/max_user_namespaces", "0");
	keep_only(kept);
	check(prctl(PR_SET_DUMPABLE, 0), "become untraceable");
	close(ENTERED_FD);
	asb_entered = 1;
}

// glibc would map and trim an arena for each of Go's threads, which allocate next to nothing in C.
__attribute__((constructor)) static void one_arena(void)
{
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1);
#endif
}
