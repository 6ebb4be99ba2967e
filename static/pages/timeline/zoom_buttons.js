// zoom_buttons.js - the toolbar buttons that zoom a timeline around its centre.

/** @import { Stage } from './stage.js' */
import { h, symbolButton } from '../../widgets/dom.js';

/** @param {Stage} stage */
export function zoomButtons(stage) {
  /** @param {number} factor */
  const zoom = (factor) => () => {
    stage.view.zoom(factor, stage.view.width / 2);
    stage.moved();
  };
  return h(
    'span',
    { class: 'actions' },
    symbolButton('−', 'Zoom out (S)', zoom(2)),
    symbolButton('+', 'Zoom in (W)', zoom(0.5)),
  );
}
