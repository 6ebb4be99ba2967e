// tabs.js - the tabs of the top bar, and the buttons that switch between the pages of one tab.

/** @import { PageTable, Params, Session, Timeline } from '../base/types.js' */
import { currentState, goTo, pageUrl } from '../base/url.js';
import { h, segmented } from '../widgets/dom.js';
import { keptParams, lastViewOf } from './kept_views.js';

/** @type {PageTable} */
let pages = {};

/** @param {PageTable} table */
export function installTabs(table) {
  pages = table;
}

/**
 * Returns the name of a page's tab, if the page exists and has one.
 * @param {string} view
 */
export const tabOf = (view) => (Object.hasOwn(pages, view) ? pages[view].tab : undefined);

/**
 * Builds a link for each tab, which opens the tab's last page as it was left. A tab that was not opened yet skips its
 * first page if that page has nothing to show for the session.
 * @param {string} view @param {Timeline | null} timeline
 */
export function tabLinks(view, timeline) {
  const firstPages = Object.entries(pages).filter(([, { tab }], at, all) => tab && tab !== all[at - 1][1].tab);
  /** @type {Record<string, string | false>} */
  const substitutes = {
    memory_viewer: timeline?.has_programs === false && 'memory_profile',
    hosts: timeline?.hosts.length === 1 && 'communication',
  };
  return firstPages.map(([key, { tab }]) => {
    const target =
      lastViewOf(Object.keys(pages).filter((each) => pages[each].tab === tab)) ?? (substitutes[key] || key);
    return h('a', { href: pageUrl(keptParams(pages, target)), 'aria-current': tab === tabOf(view) && 'page' }, tab);
  });
}

/**
 * Builds the buttons that lead to the other pages of the current tab.
 * @param {Params} kept Parameters to carry over, besides the scope.
 */
export function pageSwitch(kept = {}) {
  const current = currentState().view ?? '';
  const siblings = Object.entries(pages).filter(([, { tab }]) => tab === pages[current].tab);
  return segmented(
    'Page',
    siblings.map(([view, { title }]) => [view, title ?? view]),
    current,
    (view) => goTo({ ...keptParams(pages, view), ...kept }),
  );
}

/**
 * Returns the page on which a session opens, or null for the overview. An XLA dump has no times, so its overview would
 * be empty.
 * @param {Pick<Session, 'files'>} session
 */
export const firstView = ({ files }) => (files[0].format === 'hlo' ? 'memory_viewer' : null);
