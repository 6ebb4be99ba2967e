// xprof.js - turns a link made by XProf or TensorBoard into the parameters of the matching page.

/** @import { Params, Session, State } from '../base/types.js' */

/** @type {Record<string, Params>} */
const TOOLS = {
  overview_page: { view: 'overview' },
  trace_viewer: { view: 'timeline' },
  op_profile: { view: 'op_profile' },
  hlo_stats: { view: 'op_profile', group: 'op' },
  framework_op_stats: { view: 'op_profile', group: 'scope' },
  tensorflow_stats: { view: 'op_profile', group: 'scope' },
  memory_viewer: { view: 'memory_viewer' },
  memory_profile: { view: 'memory_profile' },
  graph_viewer: { view: 'graph' },
  roofline_model: { view: 'roofline' },
  perf_counters: { view: 'utilization' },
  utilization_viewer: { view: 'utilization' },
  kernel_stats: { view: 'kernels' },
  input_pipeline: { view: 'idle' },
  input_pipeline_analyzer: { view: 'idle' },
  tf_data_bottleneck_analysis: { view: 'idle' },
};

/**
 * Normalises a folder to XProf's name for a run, which leaves out "plugins/profile".
 * @param {string} path
 */
const runName = (path) => `/${path}/`.replace('/plugins/profile/', '/').replace(/\/(\.?\/)+/g, '/');

/** @param {Session[]} sessions @param {string} run */
function findRun(sessions, run) {
  const wanted = runName(run);
  /** @param {Session} session */
  const holdsRun = (session) => session.files.some((file) => runName(file.path.replace(/[^/]*$/, '')).endsWith(wanted));
  return sessions.find((session) => runName(session.name) === wanted) ?? sessions.find(holdsRun);
}

/** @param {State} link @param {Session[]} sessions @returns {{params: Params, remark: string | null}} */
export function translateLink(link, sessions) {
  const run = link.run ?? '';
  const session = findRun(sessions, run);
  if (!session) return { params: { view: 'sessions' }, remark: `No session here matches the run "${run}".` };
  const tool = (link.tag ?? link.tool ?? 'overview_page').replace(/[@^#]+$/, '');
  const known = Object.hasOwn(TOOLS, tool);
  const host = session.files.length > 1 ? session.files.find((file) => file.host === link.host)?.host : null;
  // Older links to the memory viewer and the graph viewer name the module in `host`.
  const named =
    link.module_name ?? link.moduleName ?? link.program_id ?? (/\(\d+\)$/.test(link.host ?? '') ? link.host : null);
  const program = ['memory_viewer', 'graph_viewer'].includes(tool) && {
    module: named,
    op: link.node_name ?? link.opName,
  };
  return {
    params: { session: session.id, ...TOOLS[known ? tool : 'overview_page'], host, ...program },
    remark: known ? null : `There is no page like XProf's ${tool}, so this is the overview.`,
  };
}
