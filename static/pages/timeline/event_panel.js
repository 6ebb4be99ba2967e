// event_panel.js - shows the URL's `event` in the details panel, on pages other than the timeline.

/** @import { State } from '../../shell/types.js' */
/** @import { EventDetails } from './types.js' */
import { getJson } from '../../shell/api.js';
import { eventParams } from '../../shell/query.js';
import { ceilingParams, updateState } from '../../shell/url.js';
import { h } from '../../widgets/dom.js';
import { linkButton } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { eventDetails } from './event_details.js';

/** @param {State} state @param {string} remark Says why this event is shown, such as "Its longest run". */
export function showEvent({ session, event: id }, remark) {
  if (!id) return closePanel();
  /** @param {AbortSignal} signal */
  const load = async (signal) => {
    const event = /** @type {EventDetails} */ (await getJson('event', { session, id, ...ceilingParams() }, signal));
    const link = linkButton(eventParams(id), 'Show on the timeline');
    return eventDetails(event, null, [h('small', {}, remark), link]);
  };
  return openPanel(load, () => updateState({ event: null }));
}
