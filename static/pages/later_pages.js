// later_pages.js - the pages that a first look does not need. The build makes a script of their own of them, so that
// the first picture waits for less.

export * as ceilings from './ceilings/ceilings.js';
export * as compare from './compare/compare.js';
export * as compareTimelines from './compare/compare_timelines.js';
export * as runs from './compare/runs.js';
export * as trend from './compare/trend.js';
export * as communication from './fleet/communication.js';
export * as hosts from './fleet/hosts.js';
export * as kernel from './kernel/kernel.js';
export * as memoryProfile from './memory/memory_profile.js';
export * as memoryViewer from './memory/memory_viewer.js';
export * as experts from './parallelism/experts.js';
export * as megascale from './parallelism/megascale.js';
export * as pipeline from './parallelism/pipeline.js';
export * as power from './power/power.js';
export * as graph from './program/graph.js';
export * as query from './query/query.js';
export * as criticalPath from './replay/critical_path.js';
export * as whatIf from './replay/what_if.js';
export * as roofline from './roofline/roofline.js';
export * as utilization from './roofline/utilization.js';
export * as scaling from './scaling/scaling.js';
export * as serving from './serving/serving.js';
export * as source from './source/source.js';
export * as stages from './stages/stages.js';
export * as idle from './time/idle.js';
