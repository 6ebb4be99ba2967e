// page_table.js - the tabs, each of which answers one question, and the list of all pages, keyed by the URL's `view`.
// A tab lists its pages in the order of this table.

/** @import { PageTable, Tab } from '../base/types.js' */
import { COMPARISON_KEYS } from './compare/run_settings.js';

/** @satisfies {Record<string, Tab>} */
const TABS = {
  overview: { title: 'Overview', question: 'What is wrong with this run?' },
  timeline: { title: 'Timeline', question: 'What happened, and when?' },
  ops: { title: 'Ops', question: 'Where does the time go?' },
  waits: { title: 'Waits', question: 'What does the step wait for?' },
  hardware: { title: 'Hardware', question: 'How close is the work to the hardware’s limits?' },
  memory: { title: 'Memory', question: 'What fills the memory?' },
  program: { title: 'Program', question: 'What did the compiler make?' },
  compare: { title: 'Compare', question: 'What changed between runs?' },
  query: { title: 'Query', question: 'What else do you want to know?' },
};

const PROGRAM_KEYS = ['module', 'stage'];

/** @type {PageTable} */
export const PAGES = {
  sessions: { title: 'Sessions', needsNoTimes: true, load: () => import('./sessions/sessions.js') },
  overview: { tab: TABS.overview, title: 'Overview', load: () => import('./overview/overview.js') },
  timeline: { tab: TABS.timeline, title: 'Timeline', load: () => import('./timeline/timeline.js') },
  op_profile: { tab: TABS.ops, title: 'Op profile', load: () => import('./ops/op_profile.js') },
  kernels: { tab: TABS.ops, title: 'Kernels', load: () => import('./ops/kernels.js') },
  serving: {
    tab: TABS.ops,
    title: 'Serving',
    when: (timeline) => timeline.has_serving,
    load: () => import('./serving/serving.js'),
  },
  source: { tab: TABS.ops, title: 'Source', needsNoTimes: true, load: () => import('./source/source.js') },
  kernel: {
    tab: TABS.ops,
    title: 'Inside kernels',
    when: (timeline) => timeline.has_kernel_insides,
    needsNoTimes: true,
    load: () => import('./kernel/kernel.js'),
  },
  idle: { tab: TABS.waits, title: 'Idle and input', load: () => import('./time/idle.js') },
  communication: { tab: TABS.waits, title: 'Communication', load: () => import('./fleet/communication.js') },
  hosts: { tab: TABS.waits, title: 'Hosts', load: () => import('./fleet/hosts.js') },
  pipeline: {
    tab: TABS.waits,
    title: 'Pipeline',
    when: (timeline) => timeline.has_pipeline,
    load: () => import('./parallelism/pipeline.js'),
  },
  experts: {
    tab: TABS.waits,
    title: 'Experts',
    when: (timeline) => timeline.has_experts,
    load: () => import('./parallelism/experts.js'),
  },
  megascale: {
    tab: TABS.waits,
    title: 'Between slices',
    when: (timeline) => timeline.has_slice_transfers,
    load: () => import('./parallelism/megascale.js'),
  },
  critical_path: { tab: TABS.waits, title: 'Critical path', load: () => import('./replay/critical_path.js') },
  what_if: { tab: TABS.waits, title: 'What if', load: () => import('./replay/what_if.js') },
  roofline: { tab: TABS.hardware, title: 'Roofline', load: () => import('./roofline/roofline.js') },
  ceilings: { tab: TABS.hardware, title: 'Ceilings', load: () => import('./ceilings/ceilings.js') },
  utilization: { tab: TABS.hardware, title: 'Utilisation', load: () => import('./roofline/utilization.js') },
  power: { tab: TABS.hardware, title: 'Power and heat', load: () => import('./power/power.js') },
  memory_viewer: {
    tab: TABS.memory,
    title: 'Compiler’s plan',
    when: (timeline) => timeline.has_programs,
    needsNoTimes: true,
    shares: PROGRAM_KEYS,
    load: () => import('./memory/memory_viewer.js'),
  },
  memory_profile: { tab: TABS.memory, title: 'At run time', load: () => import('./memory/memory_profile.js') },
  graph: {
    tab: TABS.program,
    title: 'Graph',
    when: (timeline) => timeline.has_programs,
    needsNoTimes: true,
    shares: PROGRAM_KEYS,
    load: () => import('./program/graph.js'),
  },
  stages: { tab: TABS.program, title: 'Stages', needsNoTimes: true, load: () => import('./stages/stages.js') },
  compare: {
    tab: TABS.compare,
    title: 'Two runs',
    shares: COMPARISON_KEYS,
    load: () => import('./compare/compare.js'),
  },
  compare_timelines: {
    tab: TABS.compare,
    title: 'Timelines',
    shares: COMPARISON_KEYS,
    load: () => import('./compare/compare_timelines.js'),
  },
  runs: {
    tab: TABS.compare,
    title: 'Many runs',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: () => import('./compare/runs.js'),
  },
  trend: {
    tab: TABS.compare,
    title: 'Trend',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: () => import('./compare/trend.js'),
  },
  scaling: {
    tab: TABS.compare,
    title: 'Scaling',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: () => import('./scaling/scaling.js'),
  },
  query: { tab: TABS.query, title: 'Query', needsNoTimes: true, load: () => import('./query/query.js') },
};
