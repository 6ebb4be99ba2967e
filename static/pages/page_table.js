// page_table.js - the list of all pages, keyed by the URL's `view`. Adjacent pages with the same `tab` share a tab,
// which opens the first of them.

/** @import { PageTable } from '../base/types.js' */

const PROGRAM_KEYS = ['module', 'stage'];

/** @type {PageTable} */
export const PAGES = {
  sessions: { load: () => import('./sessions/sessions.js') },
  overview: { tab: 'Overview', load: () => import('./overview/overview.js') },
  timeline: { tab: 'Timeline', load: () => import('./timeline/timeline.js') },
  op_profile: { tab: 'Op profile', load: () => import('./ops/op_profile.js') },
  kernels: { tab: 'Kernels', load: () => import('./ops/kernels.js') },
  idle: { tab: 'Idle and input', load: () => import('./time/idle.js') },
  hosts: { tab: 'Hosts', title: 'Hosts', load: () => import('./fleet/hosts.js') },
  communication: { tab: 'Hosts', title: 'Communication', load: () => import('./fleet/communication.js') },
  roofline: { tab: 'Roofline', title: 'Roofline', load: () => import('./roofline/roofline.js') },
  ceilings: { tab: 'Roofline', title: 'Ceilings', load: () => import('./ceilings/ceilings.js') },
  utilization: { tab: 'Roofline', title: 'Utilisation', load: () => import('./roofline/utilization.js') },
  power: { tab: 'Roofline', title: 'Power and heat', load: () => import('./power/power.js') },
  memory_viewer: {
    tab: 'Memory',
    title: 'Compiler’s plan',
    shares: PROGRAM_KEYS,
    load: () => import('./memory/memory_viewer.js'),
  },
  memory_profile: { tab: 'Memory', title: 'At run time', load: () => import('./memory/memory_profile.js') },
  graph: { tab: 'Graph', shares: PROGRAM_KEYS, load: () => import('./program/graph.js') },
  compare: { tab: 'Compare', title: 'Two runs', load: () => import('./compare/compare.js') },
  compare_timelines: {
    tab: 'Compare',
    title: 'Timelines',
    load: () => import('./compare/compare_timelines.js'),
  },
  runs: { tab: 'Compare', title: 'Many runs', ignoresSelection: true, load: () => import('./compare/runs.js') },
  trend: { tab: 'Compare', title: 'Trend', ignoresSelection: true, load: () => import('./compare/trend.js') },
};
