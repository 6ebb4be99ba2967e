// event_panel.js - shows the URL's `event` in the details panel, on pages other than the timeline.

/** @import { Params } from '../base/types.js' */
/** @import { EventDetails } from './types.js' */
import { getJson } from '../base/api.js';
import { eventParams } from '../base/query.js';
import { ceilingParams, updateState } from '../base/url.js';
import { h } from './dom.js';
import { eventDetails } from './event_details.js';
import { linkButton } from './links.js';
import { closePanel, openPanel } from './panel.js';

/**
 * @param {Params} state @param {string} remark Says why this event is shown, such as "Its longest run".
 * @param {Params} [cleared] What else is removed from the URL when the panel is closed.
 */
export function showEvent({ session, event: id }, remark, cleared) {
  if (!id) return closePanel();
  /** @param {AbortSignal} signal */
  const load = async (signal) => {
    const event = /** @type {EventDetails} */ (await getJson('event', { session, id, ...ceilingParams() }, signal));
    const link = linkButton(eventParams(String(id)), 'Show on the timeline');
    return eventDetails(event, null, [h('small', {}, remark), link]);
  };
  return openPanel(load, () => updateState({ event: null, ...cleared }));
}
