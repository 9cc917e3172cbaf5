// SPDX-License-Identifier: GPL-2.0
/*
 * perf's clocks for user space: /dev/perf-clock and event file descriptors as
 * dynamic POSIX clocks, and the log of clock steps.
 */
#include <linux/clock_steps.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/perf_clock.h>
#include <linux/perf_event.h>
#include <linux/poll.h>
#include <linux/posix-timers.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct step_reader {
	struct mutex	lock;	/* makes each step go to one read() */
	atomic64_t	next;	/* the step to return next */
};

static bool step_pending(const struct step_reader *reader)
{
	return atomic64_read(&reader->next) <= clock_steps_latest();
}

/* Returns the bytes copied, which is 0 if no step is pending. */
static ssize_t copy_steps(struct step_reader *reader, char __user *buf, size_t count)
{
	struct perf_clock_step record;
	struct clock_step step;
	ssize_t done = 0;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;

	while (count - done >= sizeof(record) &&
	       clock_steps_get(atomic64_read(&reader->next), &step)) {
		record = (struct perf_clock_step) {
			.seq		= step.seq,
			.mono_ns	= step.mono_ns,
			.real_offset_ns	= step.real_offset_ns,
			.boot_offset_ns	= step.boot_offset_ns,
			.tai_offset_ns	= step.tai_offset_ns,
			.real_step_ns	= step.real_step_ns,
		};
		if (copy_to_user(buf + done, &record, sizeof(record))) {
			done = done ?: -EFAULT;
			break;
		}
		atomic64_set(&reader->next, step.seq + 1);
		done += sizeof(record);
	}
	mutex_unlock(&reader->lock);

	return done;
}

static ssize_t perf_clock_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct step_reader *reader = file->private_data;
	ssize_t ret;

	if (count < sizeof(struct perf_clock_step))
		return -EINVAL;

	while (!(ret = copy_steps(reader, buf, count))) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(clock_steps_wait, step_pending(reader)))
			return -ERESTARTSYS;
	}

	return ret;
}

static __poll_t perf_clock_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &clock_steps_wait, wait);

	return step_pending(file->private_data) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int perf_clock_open(struct inode *inode, struct file *file)
{
	struct step_reader *reader = kmalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;

	mutex_init(&reader->lock);
	atomic64_set(&reader->next, clock_steps_latest());
	file->private_data = reader;

	return stream_open(inode, file);
}

static int perf_clock_release(struct inode *inode, struct file *file)
{
	struct step_reader *reader = file->private_data;

	mutex_destroy(&reader->lock);
	kfree(reader);

	return 0;
}

static const struct file_operations perf_clock_fops = {
	.open		= perf_clock_open,
	.release	= perf_clock_release,
	.read		= perf_clock_read,
	.poll		= perf_clock_poll,
};

/* The result ignores time namespaces, as the time in a sample does. */
bool perf_clock_gettime(clockid_t id, struct timespec64 *ts)
{
	CLASS(fd, f)(clockid_to_fd(id));
	const struct perf_event *event;

	if (fd_empty(f))
		return false;

	if (fd_file(f)->f_op == &perf_clock_fops) {
		*ts = ns_to_timespec64(local_clock());
		return true;
	}

	event = perf_get_event(fd_file(f));
	if (IS_ERR(event))
		return false;

	*ts = ns_to_timespec64(event->clock());
	return true;
}

bool perf_clock_getres(clockid_t id, struct timespec64 *ts)
{
	if (!perf_clock_gettime(id, ts))
		return false;

	*ts = ns_to_timespec64(1);
	return true;
}

static struct miscdevice perf_clock_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "perf-clock",
	.fops	= &perf_clock_fops,
	.mode	= 0444,
};

builtin_misc_device(perf_clock_device);
