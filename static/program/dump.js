// program/dump.js - the way on from a page that needs times, in a session that has only compiled programs.
/** @import { Timeline } from '../types.js' */
import { h, notice } from '../dom.js';
import { pageLink } from '../url.js';

/** @param {Timeline} timeline */
export const isDump = ({ hosts }) => hosts.length > 0 && hosts.every(({ format }) => format === 'hlo');

/** What a program shows without having run. */
export const programLinks = () =>
  h(
    'div',
    { class: 'actions' },
    pageLink({ view: 'memory_viewer' }, 'Memory at the peak'),
    pageLink({ view: 'graph' }, 'Graph and HLO text'),
    pageLink({ view: 'graph', show: 'instructions', only: 'collectives' }, 'Collectives'),
    pageLink({ view: 'graph', show: 'instructions', only: 'copies' }, 'Copies'),
  );

export const dumpNotice = () =>
  notice(
    'This is an XLA dump',
    h('p', {}, 'It has compiled programs and no times, which this page needs. The programs show:'),
    programLinks(),
  );
