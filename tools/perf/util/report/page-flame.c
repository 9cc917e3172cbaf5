// SPDX-License-Identifier: GPL-2.0
/* A span's flame graph beside the typical one's: kinds of time, and under each its call stacks. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/report/page.h"
#include "util/report/span-format.h"
#include "util/report/span-results.h"

#define WIDTH	((PAGE_WIDTH - 20) / 2)

enum { OWN, TYPICAL };

/*
 * Keyed by parent and function, or at the top by peers and kind. The typical
 * weight is a sum, and is made once for all spans with those peers.
 */
struct node {
	const struct span_function	*function;
	struct node			*child;
	struct node			*sibling;
	double				weight[2];
};

struct flame {
	struct page			*page;
	const struct span_verdict	*v;
	struct node			*tops[SPAN_NR_TIMES];
	enum span_time			cpu_kind;
	int				side;
	int				depth;
};

/* Returns the node of @frame. The kernel's way into a wait is left out. */
static struct node *add_stack(struct flame *f, enum span_time kind, const struct span_frame *frame,
			      double weight)
{
	struct node *node = f->tops[kind], *parent;

	if (frame) {
		parent = add_stack(f, kind, frame->caller, weight);
		if (!parent || (kind != f->cpu_kind && frame->function->kernel))
			return parent;
		node = intern__findnew_pair(&f->page->flames, parent, frame->function);
		if (node && !node->function) {
			node->function = frame->function;
			node->sibling = parent->child;
			parent->child = node;
		}
	}
	if (node)
		node->weight[f->side] += weight;
	return node;
}

static int add_spans(struct flame *f, const struct span_instance * const *spans, size_t nr)
{
	struct wait_parts waits = {};
	struct span_profile profile;
	int err = span_profile__init(&profile, spans, nr);

	for (size_t i = 0; i < profile.nr_stacks && !err; i++) {
		if (!add_stack(f, f->cpu_kind, profile.stacks[i].frame,
			       profile.stacks[i].weight * nr))
			err = -ENOMEM;
	}
	for (size_t i = 0; i < nr && !err; i++) {
		err = span_instance__waits(spans[i], &waits);
		for (const struct wait_part *w = waits.parts; w < waits.parts + waits.nr; w++) {
			if (wait_part__function(w) &&
			    !add_stack(f, w->stretch->kind, w->stretch->stack,
				       w->until_ns - w->from_ns))
				err = -ENOMEM;
		}
	}
	span_profile__exit(&profile);
	free(waits.parts);
	return err;
}

static double weight_of(const struct flame *f, const struct node *node)
{
	if (f->side == OWN)
		return node->weight[OWN];
	return (node->weight[TYPICAL] - f->v->among * node->weight[OWN]) / f->v->nr_typical;
}

/* @scale is in pixels for each unit of weight. */
static void print_node(struct flame *f, enum span_time kind, const struct node *node, double x,
		       int depth, double width, double scale)
{
	bool blamed = false;

	if (width < 2)
		return;

	for (size_t i = 0; i < f->v->nr_causes && f->side == OWN; i++)
		blamed |= f->v->causes[i].time == kind &&
			  f->v->causes[i].function == node->function;
	fprintf(f->page->words, " (%.1f%%)", 100 * width / WIDTH);
	page__print_box(f->page, x, (depth + 1) * PAGE_BOX, width, kind, node->function, blamed);
	f->depth = max(f->depth, depth);

	for (node = node->child; node; x += width, node = node->sibling) {
		width = weight_of(f, node) * scale;
		print_node(f, kind, node, x, depth + 1, width, scale);
	}
}

static void print_side(struct flame *f)
{
	const struct span_basis *basis = &f->page->results->basis;
	bool timed = basis->switches || basis->weights_are_ns;
	double parts[SPAN_NR_TIMES] = {}, all = 0, x = f->side * (PAGE_WIDTH - WIDTH);

	for (int kind = 0; kind < SPAN_NR_TIMES; kind++) {
		parts[kind] = !timed ? weight_of(f, f->tops[kind]) :
			      f->side == OWN ? f->v->ns[kind] : f->v->typical_ns[kind];
		all += parts[kind];
	}
	fprintf(f->page->fp, "<g><text x=\"%g\" y=\"12\">%s: %s%s</text>\n", x,
		f->side == OWN ? "This span" : "Typical", figure__weight(all, timed).s,
		timed ? "" : " events");

	for (enum span_time kind = 0; kind < SPAN_NR_TIMES && all > 0; kind++) {
		double width = WIDTH * parts[kind] / all, weight = weight_of(f, f->tops[kind]);

		/* Stacks may fall short of the time that they are of, but never exceed it. */
		if (kind != f->cpu_kind || basis->weights_are_ns)
			weight = fmax(weight, parts[kind]);
		print_node(f, kind, f->tops[kind], x, 0, width, weight > 0 ? width / weight : 0);
		x += width;
	}
	fputs("</g>\n", f->page->fp);
}

static void forget_own(struct node *node)
{
	for (; node; node = node->sibling) {
		if (node->weight[OWN])
			forget_own(node->child);
		node->weight[OWN] = 0;
	}
}

int page__print_flames(struct page *page, const struct span_verdict *v)
{
	struct flame f = {
		.page = page, .v = v, .side = TYPICAL,
		.cpu_kind = page->results->basis.switches ? SPAN_TIME_RUNNING : SPAN_TIME_SAMPLED,
	};
	size_t nr_nodes = page->flames.nr;
	int err = 0;

	if (!nr_nodes)
		intern__init(&page->flames, sizeof(struct node));
	for (int kind = 0; kind < SPAN_NR_TIMES; kind++) {
		f.tops[kind] = intern__findnew_pair(&page->flames, v->peers, kind);
		if (!f.tops[kind])
			return -ENOMEM;
		forget_own(f.tops[kind]);
	}
	if (v->peers && page->flames.nr > nr_nodes)
		err = add_spans(&f, v->peers->members, v->nr_typical + v->among);
	f.side = OWN;
	if (err || add_spans(&f, &v->instance, 1))
		return -ENOMEM;

	/* The height is known only once it is drawn. */
	fprintf(page->fp,
		"<h3>Flame graphs, each to its own scale</h3>\n<svg class=\"flames\" width=\"%d\" height=\"1\" overflow=\"visible\">\n",
		PAGE_WIDTH);
	for (; f.side <= (v->peers ? TYPICAL : OWN); f.side++)
		print_side(&f);
	fprintf(page->fp, "</svg><div style=\"height:%dpx\"></div>\n", (f.depth + 2) * PAGE_BOX);
	if (v->mixed)
		fputs("<p>Many of these samples may be other requests'.</p>\n", page->fp);
	return 0;
}
