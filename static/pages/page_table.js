// page_table.js - the tabs, each of which answers one question, and the list of all pages, keyed by the URL's `view`.
// A tab lists its pages in the order of this table.

/** @import { PageTable, Tab } from '../base/types.js' */
import { ApiError } from '../base/api.js';
import { COMPARISON_KEYS } from './compare/run_settings.js';
import * as kernels from './ops/kernels.js';
import * as opProfile from './ops/op_profile.js';
import * as overview from './overview/overview.js';
import * as sessions from './sessions/sessions.js';
import * as timelinePage from './timeline/timeline.js';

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

/** Loads a page from the script that is fetched on first use. @param {keyof typeof import('./later_pages.js')} name */
const later = (name) => () =>
  import('./later_pages.js').then(
    (modules) => modules[name],
    () => {
      throw new ApiError('unreachable', 'This page could not be fetched. Check that ridgeline is running, and reload.');
    },
  );

const PROGRAM_KEYS = ['module', 'stage'];

/** @type {PageTable} */
export const PAGES = {
  sessions: { title: 'Sessions', needsNoTimes: true, load: async () => sessions },
  overview: { tab: TABS.overview, title: 'Overview', load: async () => overview },
  timeline: { tab: TABS.timeline, title: 'Timeline', load: async () => timelinePage },
  op_profile: { tab: TABS.ops, title: 'Op profile', load: async () => opProfile },
  kernels: { tab: TABS.ops, title: 'Kernels', load: async () => kernels },
  serving: {
    tab: TABS.ops,
    title: 'Serving',
    when: (timeline) => timeline.has_serving,
    load: later('serving'),
  },
  source: { tab: TABS.ops, title: 'Source', needsNoTimes: true, load: later('source') },
  kernel: {
    tab: TABS.ops,
    title: 'Inside kernels',
    when: (timeline) => timeline.has_kernel_insides,
    needsNoTimes: true,
    load: later('kernel'),
  },
  idle: { tab: TABS.waits, title: 'Idle and input', load: later('idle') },
  communication: { tab: TABS.waits, title: 'Communication', load: later('communication') },
  hosts: { tab: TABS.waits, title: 'Hosts', load: later('hosts') },
  pipeline: {
    tab: TABS.waits,
    title: 'Pipeline',
    when: (timeline) => timeline.has_pipeline,
    load: later('pipeline'),
  },
  experts: {
    tab: TABS.waits,
    title: 'Experts',
    when: (timeline) => timeline.has_experts,
    load: later('experts'),
  },
  megascale: {
    tab: TABS.waits,
    title: 'Between slices',
    when: (timeline) => timeline.has_slice_transfers,
    load: later('megascale'),
  },
  critical_path: { tab: TABS.waits, title: 'Critical path', load: later('criticalPath') },
  what_if: { tab: TABS.waits, title: 'What if', load: later('whatIf') },
  roofline: { tab: TABS.hardware, title: 'Roofline', load: later('roofline') },
  ceilings: { tab: TABS.hardware, title: 'Ceilings', load: later('ceilings') },
  utilization: { tab: TABS.hardware, title: 'Utilisation', load: later('utilization') },
  power: { tab: TABS.hardware, title: 'Power and heat', load: later('power') },
  memory_viewer: {
    tab: TABS.memory,
    title: 'Compiler’s plan',
    when: (timeline) => timeline.has_programs,
    needsNoTimes: true,
    shares: PROGRAM_KEYS,
    load: later('memoryViewer'),
  },
  memory_profile: { tab: TABS.memory, title: 'At run time', load: later('memoryProfile') },
  graph: {
    tab: TABS.program,
    title: 'Graph',
    when: (timeline) => timeline.has_programs,
    needsNoTimes: true,
    shares: PROGRAM_KEYS,
    load: later('graph'),
  },
  stages: { tab: TABS.program, title: 'Stages', needsNoTimes: true, load: later('stages') },
  compare: {
    tab: TABS.compare,
    title: 'Two runs',
    shares: COMPARISON_KEYS,
    load: later('compare'),
  },
  compare_timelines: {
    tab: TABS.compare,
    title: 'Timelines',
    shares: COMPARISON_KEYS,
    load: later('compareTimelines'),
  },
  runs: {
    tab: TABS.compare,
    title: 'Many runs',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: later('runs'),
  },
  trend: {
    tab: TABS.compare,
    title: 'Trend',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: later('trend'),
  },
  scaling: {
    tab: TABS.compare,
    title: 'Scaling',
    needsNoTimes: true,
    ignoresSelection: true,
    shares: COMPARISON_KEYS,
    load: later('scaling'),
  },
  query: { tab: TABS.query, title: 'Query', needsNoTimes: true, load: later('query') },
};
