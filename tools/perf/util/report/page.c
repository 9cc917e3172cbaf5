// SPDX-License-Identifier: GPL-2.0
#include "util/report/page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/recording/damage.h"
#include "util/recording/recording.h"
#include "util/report/slowest.h"
#include "util/report/span-format.h"
#include "util/report/span-results.h"
#include "util/text/escape.h"
#include "util/text/svg.h"

/* The policy forbids scripts and all loading. Classes are the keys of span_time__words(). */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>The slowest spans</title>\n<style>\n"
	"body{font:14px system-ui,sans-serif;color:#1f2933;background:#fff;width:1120px;margin:20px auto}\n"
	"h2{border-top:1px solid #cbd2d9;padding-top:14px;overflow-wrap:anywhere}\n"
	"h3,summary{font-size:14px;font-weight:bold;margin:16px 0 6px}\n"
	"pre,text{font:11px 'DejaVu Sans Mono',Menlo,Consolas,monospace}\n"
	"pre{font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere}\n"
	"pre span{display:block;padding-left:13ch;text-indent:-13ch}\n"
	"text{pointer-events:none}.grid{stroke:#dde2e8}\n"
	"rect{fill:#d5d9de;stroke:#fff;stroke-width:.5}.blamed{stroke:#1f2933;stroke-width:1.5}\n"
	".running,.sampled{fill:#9fd8ae}.cpu,.preempted{fill:#f7d774}.lock{fill:#f5a3a3}\n"
	".disk,.fault{fill:#d9b38c}.network{fill:#8fd3e0}.pipe{fill:#c9b3ec}\n"
	".sleep,.blocked,.other{fill:#aecbf0}.suspended{fill:#f2c4e0}\n"
	".threads rect{stroke:none}.wake{stroke:#1f2933;stroke-width:1.5;fill:none}\n</style>\n";

/* With @lines, each is a block, and a label that starts it is bold. */
static void print_text(struct page *page, bool lines)
{
	fflush(page->words);
	for (const char *text = page->text, *end = text + page->len; text < end; text++) {
		const char *stop = memchr(text, '\n', end - text) ?: end, *colon = NULL;

		if (lines && stop - text > 2 && text[2] != ' ')
			colon = memchr(text, ':', stop - text);
		fputs(colon ? "<span><b>" : lines ? "<span>" : "", page->fp);
		if (colon) {
			escape__fprintf(page->fp, text, colon - text, ESCAPE_XML);
			fputs("</b>", page->fp);
			text = colon;
		}
		escape__fprintf(page->fp, text, stop - text, ESCAPE_XML);
		fputs(lines ? "</span>" : stop < end ? "\n" : "", page->fp);
		text = stop;
	}
	fseek(page->words, 0, SEEK_SET);
}

void page__print_words(struct page *page)
{
	print_text(page, false);
}

void page__print_box(struct page *page, double x, double y, double width, enum span_time kind,
		     const struct span_function *function, bool blamed)
{
	const struct span_time_words *words = span_time__words(kind, &page->results->basis);
	const char *row = words ? words->row : "sampled", *label = function ? function->name : row;

	fprintf(page->fp,
		"<rect class=\"%s%s\" x=\"%.1f\" y=\"%g\" width=\"%.1f\" height=\"%d\"><title>%s",
		words ? words->key : "sampled", blamed ? " blamed" : "", x, y, width,
		PAGE_BOX, row);
	page__print_words(page);
	if (function) {
		fputs(" in ", page->words);
		fprintf_function(page->words, function);
	}
	page__print_words(page);
	fputs("</title></rect>\n", page->fp);
	if (width > 6 * PAGE_CELL)
		svg__text(page->fp, x + 3, y + PAGE_BOX - 5, "", (width - 6) / PAGE_CELL, label,
			  strlen(label));
}

static int print_span(struct page *page, const struct span_verdict *v, size_t rank)
{
	int err;

	fprintf(page->fp, "<section id=\"span-%zu\"><h2>%zu. ", rank, rank);
	fprintf_name(page->words, v->instance->name);
	page__print_words(page);
	fputs("</h2>\n<pre class=\"verdict\">", page->fp);
	span_verdict__fprintf_summary(v, page->results, page->words);
	print_text(page, true);
	fputs("</pre>\n", page->fp);

	err = page__print_threads(page, v);
	if (!err)
		err = page__print_flames(page, v);

	fputs("<details><summary>Figures</summary><pre>", page->fp);
	span_verdict__fprintf_tables(v, page->results, page->words);
	page__print_words(page);
	fputs("</pre></details></section>\n", page->fp);
	return err;
}

/* Whoever is sent the page has seen no warning. */
static void print_notes(struct page *page, struct perf_session *session)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (damage__summary(run))
			fprintf(page->words, "%s\n", damage__summary(run));
	}
	span_results__fprintf_anomalies(page->results, page->words);
	span_results__fprintf_time(page->results, page->words);
	fputs("<h1>The slowest spans</h1>\n<pre id=\"notes\">", page->fp);
	page__print_words(page);
	fputs("</pre>\n", page->fp);
}

int page__write(FILE *fp, struct perf_session *session, const struct span_results *results,
		size_t nr)
{
	const struct span_instance **longest = span_set__longest(&results->set, &nr);
	struct page page = { .fp = fp, .results = results };
	struct span_judge judge;
	int err = 0;

	page.words = longest ? open_memstream(&page.text, &page.len) : NULL;
	if (!page.words) {
		free(longest);
		return -ENOMEM;
	}

	span_results__init_judge(results, &judge);
	fputs(head, fp);
	print_notes(&page, session);
	for (size_t i = 0; i < nr && !err && !ferror(fp); i++) {
		struct span_verdict verdict;

		err = span_verdict__init(&verdict, &judge, longest[i]);
		if (!err)
			err = print_span(&page, &verdict, i + 1);
		span_verdict__exit(&verdict);
	}
	fputs("</html>\n", fp);

	if (ferror(page.words))
		err = -ENOMEM;
	fclose(page.words);
	free(page.text);
	intern__clear(&page.flames);
	span_judge__exit(&judge);
	free(longest);
	return err;
}
