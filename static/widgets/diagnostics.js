// diagnostics.js - the list of what was skipped or repaired while a capture was read.

/** @import { Diagnostic } from '../base/types.js' */
import { h } from './dom.js';
import { count, plural } from './format.js';
import { hostLabel } from './host_labels.js';

/** @param {Diagnostic} diagnostic */
function where({ host, count: times, offsets = [] }) {
  const more = times > offsets.length ? ' and later' : '';
  const bytes = offsets.length > 0 && `at byte ${offsets.map(count).join('; ')}${more}`;
  return [host && hostLabel(host), plural(times, 'time'), bytes].filter(Boolean).join(' · ');
}

/** @param {Diagnostic[]} diagnostics */
export function diagnosticList(diagnostics) {
  const items = diagnostics.map((each) => h('li', {}, each.message, h('small', { tip: each.code }, where(each))));
  return h('ul', { class: 'diagnostics' }, items);
}
