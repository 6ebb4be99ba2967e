// report.js - the entry point of the script that only a report has. It runs to its end before the pages' script starts,
// and leaves that script what base/embedded.js describes.

/** @import { EmbeddedReport } from './base/embedded.js' */
import { parseQuery, queryString } from './base/query.js';
import { Admission } from './report/admission.js';
import { Answers, readLines } from './report/answers.js';
import { Remarks } from './report/remarks.js';
import { NOT_HELD, ReportSource, SESSION } from './report/source.js';
import { byId, fill, h, notice, toast } from './widgets/dom.js';

const NOT_ON_TIMELINE = 'That is not on this report’s timeline. Open the capture in Ridgeline to see it.';

async function openAnswers() {
  try {
    return new Answers(await readLines(byId('answers').textContent ?? ''));
  } catch (error) {
    const reason = 'DecompressionStream' in window ? 'The file is cut short or damaged.' : 'This browser is too old.';
    fill(byId('view'), notice('This report cannot be read', h('p', { role: 'alert' }, reason)));
    document.body.setAttribute('data-ready', '');
    throw error;
  }
}

const answers = await openAnswers();
const source = new ReportSource(answers);
const admission = new Admission(source);
const remarks = new Remarks(source);
const { pages } = source.description;

/** @type {EmbeddedReport} */
const report = {
  pages,
  answer: (view, params) => {
    const { reply, answer } = source.answer(view, params);
    if (answer) remarks.noteCuts(answer, reply);
    return reply;
  },
  admit: (next, now) => admission.admit(next, now),
  explainRefusal: ({ view }) => toast(view === 'timeline' ? NOT_ON_TIMELINE : NOT_HELD),
  pageOpened: (view) => remarks.show(view),
};
Object.assign(globalThis, { ridgelineReport: report });

const start = { session: SESSION, view: pages[0], ...(pages[0] === 'compare' && { baseline: 'baseline' }) };
const linked = admission.admit({ ...start, ...parseQuery(location.search) }, {});
history.replaceState(null, '', `?${queryString(linked ?? start)}`);
admission.watchLinks();
