// SPDX-License-Identifier: MIT
#include "analysis/engine/requests.h"

#define NODES_MAX 65536
#define REQUESTS_KEPT 5
#define PATH_MAX_STEPS 64

struct request_node {
	uint64_t request;
	uint64_t start;
	uint64_t end;
	uint64_t causes[2];
	struct scope scope;
	uint32_t pid;
	uint32_t tid;
};

static struct request_node *find_node(const struct request_graph *graph, uint32_t pid,
				      uint64_t span)
{
	uintptr_t index = span ? (uintptr_t)map_get(&graph->by_span, process_key(pid, span)) : 0;

	return index ? &graph->nodes.items[index - 1] : NULL;
}

void requests_event(struct request_graph *graph, const struct ktr_event *event)
{
	struct request_node *node = NULL;

	if (event->phase == KATRA_PHASE_END)
		node = find_node(graph, event->pid, event->span);
	if (!node && event->request) {
		if (graph->nodes.count == NODES_MAX)
			requests_settle(graph);
		node = vector_add(&graph->nodes);
		*node = (struct request_node){
			.request = event->request,
			.start = event->time,
			.scope = scope_of(&graph->timeline->syscalls, event),
			.pid = event->pid,
			.tid = event->tid,
		};
		node->scope.kind = event->kind;
		if (event->span)
			map_put(&graph->by_span, process_key(event->pid, event->span),
				(void *)(uintptr_t)graph->nodes.count);
	}
	if (!node)
		return;
	node->end = MAX(event->time, node->start);
	for (int i = 0; i < 2; i++)
		node->causes[i] = event->causes[i] ?: node->causes[i];
}

static bool is_on(const struct request_node *const *path, size_t count,
		  const struct request_node *node)
{
	while (count && path[count - 1] != node)
		count--;
	return count;
}

static void trace_path(const struct request_graph *graph, const struct request_node *node,
		       struct request *request)
{
	const struct request_node *path[PATH_MAX_STEPS], *other;
	size_t count = 0;

	while (node && count < PATH_MAX_STEPS && !is_on(path, count, node)) {
		path[count++] = node;
		other = find_node(graph, node->pid, node->causes[1]);
		node = find_node(graph, node->pid, node->causes[0]);
		if (!node || (other && other->end > node->end))
			node = other;
	}
	while (count--) {
		node = path[count];
		*vector_add(&request->path) = (struct request_step){
			xstrndup(scope_name(graph->timeline->dictionary, &node->scope),
				 NAME_BYTES_MAX),
			node->tid, node->start, node->end - node->start
		};
	}
}

static int by_duration(const void *left, const void *right)
{
	const struct request *a = left, *b = right;

	return ORDER(b->duration_ns, a->duration_ns) ?: ORDER(a->start_ns, b->start_ns);
}

/* A span around the whole request ends last but has no causes, so the path starts inside it. */
static void add_request(struct request_graph *graph, const struct request_node *const *nodes,
			size_t count)
{
	struct engine *engine = graph->engine;
	struct request request = { nodes[0]->request, nodes[0]->pid, nodes[0]->start };
	const struct request_node *last = nodes[0], *caused = NULL;

	for (size_t i = 0; i < count; i++) {
		if (nodes[i]->end >= last->end)
			last = nodes[i];
		if ((nodes[i]->causes[0] || nodes[i]->causes[1]) &&
		    (!caused || nodes[i]->end >= caused->end))
			caused = nodes[i];
	}
	request.duration_ns = excess(last->end, request.start_ns);
	engine->request_count++;
	if (engine->requests.count == REQUESTS_KEPT) {
		if (request.duration_ns <= engine->requests.items[REQUESTS_KEPT - 1].duration_ns)
			return;
		request_free(&engine->requests.items[--engine->requests.count]);
	}
	trace_path(graph, caused && last == nodes[0] ? caused : last, &request);
	*vector_add(&engine->requests) = request;
	vector_sort(&engine->requests, by_duration);
}

static bool same_request(const struct request_node *a, const struct request_node *b)
{
	return a->request == b->request && a->pid == b->pid;
}

static int by_request(const void *left, const void *right)
{
	const struct request_node *a = *(const struct request_node *const *)left;
	const struct request_node *b = *(const struct request_node *const *)right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return ORDER(a->request, b->request) ?: ORDER(a, b);
}

void requests_settle(struct request_graph *graph)
{
	size_t count = graph->nodes.count;
	const struct request_node **nodes = xcalloc(count, sizeof(void *));

	for (size_t i = 0; i < count; i++)
		nodes[i] = &graph->nodes.items[i];
	qsort(nodes, count, sizeof(void *), by_request);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && same_request(nodes[first], nodes[end]))
			end++;
		add_request(graph, nodes + first, end - first);
	}
	free(nodes);
	free(graph->nodes.items);
	map_clear(&graph->by_span, NULL);
	*graph = (struct request_graph){ graph->timeline, graph->engine };
}
