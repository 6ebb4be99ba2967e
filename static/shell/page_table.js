// page_table.js - the list of all pages, keyed by the URL's `view`. Adjacent pages with the same `tab` share a tab,
// which opens the first of them.

/** @import { PageTable } from './types.js' */

/** @type {PageTable} */
export const PAGES = {
  sessions: { load: () => import('../pages/sessions/sessions.js') },
  overview: { tab: 'Overview', load: () => import('../pages/overview/overview.js') },
  timeline: { tab: 'Timeline', load: () => import('../pages/timeline/timeline.js') },
  op_profile: { tab: 'Op profile', load: () => import('../pages/ops/op_profile.js') },
  kernels: { tab: 'Kernels', load: () => import('../pages/ops/kernels.js') },
  idle: { tab: 'Idle and input', load: () => import('../pages/time/idle.js') },
  hosts: { tab: 'Hosts', title: 'Hosts', load: () => import('../pages/fleet/hosts.js') },
  communication: { tab: 'Hosts', title: 'Communication', load: () => import('../pages/fleet/communication.js') },
  roofline: { tab: 'Roofline', title: 'Roofline', load: () => import('../pages/roofline/roofline.js') },
  ceilings: { tab: 'Roofline', title: 'Ceilings', load: () => import('../pages/ceilings/ceilings.js') },
  utilization: { tab: 'Roofline', title: 'Utilisation', load: () => import('../pages/roofline/utilization.js') },
  power: { tab: 'Roofline', title: 'Power and heat', load: () => import('../pages/power/power.js') },
  memory_viewer: { tab: 'Memory', title: 'Compiler’s plan', load: () => import('../pages/memory/memory_viewer.js') },
  memory_profile: { tab: 'Memory', title: 'At run time', load: () => import('../pages/memory/memory_profile.js') },
  graph: { tab: 'Graph', load: () => import('../pages/program/graph.js') },
  compare: { tab: 'Compare', title: 'Two runs', load: () => import('../pages/compare/compare.js') },
  compare_timelines: {
    tab: 'Compare',
    title: 'Timelines',
    load: () => import('../pages/compare/compare_timelines.js'),
  },
  runs: { tab: 'Compare', title: 'Many runs', load: () => import('../pages/compare/runs.js') },
  trend: { tab: 'Compare', title: 'Trend', load: () => import('../pages/compare/trend.js') },
};
