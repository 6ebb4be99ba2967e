// pages.js - the one table of pages. Those with the same `tab` share it, and the first of them is where it leads.
/** @import { Page, Params, Session } from './types.js' */
import { segmented } from './dom.js';
import { currentState, goTo } from './url.js';

/** @type {Record<string, {tab?: string, title?: string, load: () => Promise<{render: (page: Page) => Promise<void>}>}>} */
export const PAGES = {
  sessions: { load: () => import('./views/sessions.js') },
  overview: { tab: 'Overview', load: () => import('./views/overview.js') },
  timeline: { tab: 'Timeline', load: () => import('./views/timeline.js') },
  op_profile: { tab: 'Op profile', load: () => import('./views/op_profile.js') },
  kernels: { tab: 'Kernels', load: () => import('./views/kernels.js') },
  idle: { tab: 'Idle and input', load: () => import('./views/idle.js') },
  hosts: { tab: 'Hosts', title: 'Hosts', load: () => import('./views/hosts.js') },
  communication: { tab: 'Hosts', title: 'Communication', load: () => import('./views/communication.js') },
  roofline: { tab: 'Roofline', title: 'Roofline', load: () => import('./views/roofline.js') },
  ceilings: { tab: 'Roofline', title: 'Ceilings', load: () => import('./views/ceilings.js') },
  utilization: { tab: 'Roofline', title: 'Utilisation', load: () => import('./views/utilization.js') },
  power: { tab: 'Roofline', title: 'Power and heat', load: () => import('./views/power.js') },
  memory_viewer: { tab: 'Memory', title: 'Compiler’s plan', load: () => import('./views/memory_viewer.js') },
  memory_profile: { tab: 'Memory', title: 'At run time', load: () => import('./views/memory_profile.js') },
  graph: { tab: 'Graph', load: () => import('./views/graph.js') },
  compare: { tab: 'Compare', title: 'Two runs', load: () => import('./views/compare.js') },
  compare_timelines: { tab: 'Compare', title: 'Timelines', load: () => import('./views/compare_timelines.js') },
  runs: { tab: 'Compare', title: 'Many runs', load: () => import('./views/runs.js') },
  trend: { tab: 'Compare', title: 'Trend', load: () => import('./views/trend.js') },
};

/** Buttons that lead to the other pages of the current tab. @param {Params} kept Goes along, besides the scope. */
export function pageSwitch(kept = {}) {
  const current = currentState().view ?? '';
  const siblings = Object.entries(PAGES).filter(([, { tab }]) => tab === PAGES[current].tab);
  return segmented(
    'Page',
    siblings.map(([view, { title }]) => [view, title ?? view]),
    current,
    (view) => goTo({ ...kept, view }),
  );
}

/** A dump has programs and no times, so its overview would be empty. @param {Pick<Session, 'files'>} session */
export const firstView = ({ files }) => (files[0].format === 'hlo' ? 'memory_viewer' : null);
