// SPDX-License-Identifier: MIT
/* global tr */
/* exported load */

// Imports a trace, and gives the members of viewers.View.
function load(text, perMs) {
	const model = new tr.Model();
	const options = new tr.importer.ImportOptions();
	const units = ms => Math.round(ms * perMs);
	const states = { Running: "Running", Runnable: "R", Sleeping: "S", "Uninterruptible Sleep": "D" };

	options.shiftWorldToZero = false;
	new tr.importer.Import(model, options).importTraces([text]);
	const threads = model.getAllThreads();

	return {
		warnings: model.importWarnings.map(warning => warning.message),
		slices: threads.flatMap(thread => thread.sliceGroup.slices.map(slice => [thread.name,
			slice.title, slice.category, units(slice.start), units(slice.duration), slice.args])),
		flows: model.flowEvents.map(flow => [flow.startSlice.title, flow.endSlice.title]),
		counters: model.getAllCounters().flatMap(counter => counter.series.flatMap(series =>
			series.samples.map(sample => [counter.name, series.name.replace("value", ""),
				units(sample.timestamp), sample.value]))),
		cpus: Object.values(model.kernel.cpus).flatMap(cpu => cpu.slices.map(slice =>
			[cpu.cpuNumber, units(slice.start), units(slice.duration), slice.args.comm])),
		states: threads.flatMap(thread => (thread.timeSlices ?? []).map(slice => [thread.tid,
			units(slice.start), units(slice.duration), states[slice.title] ?? slice.title,
			slice.args["wakeup from tid"] ?? null])),
	};
}
