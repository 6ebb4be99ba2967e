// api.js - the client of the server's API. Every address is relative, so the pages work under any path prefix.

/** @import { Params } from './types.js' */
import { embedded } from './embedded.js';
import { describeError } from './error_text.js';
import { queryString } from './query.js';
import { linkToken } from './token.js';
import { sessionParams } from './url.js';

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    const { parameter, sentence } = describeError(code, message);
    super(sentence);
    this.parameter = parameter;
    this.code = code;
  }
}

/**
 * Dispatches `changed` when the server says that a session's files are no longer the ones on screen, and `widened`,
 * with the reply's list and the request's signal as its detail, when a reply covers more than was selected.
 */
export const serverEvents = new EventTarget();

/**
 * The token that is added to each request. It stays null until authentication by cookie has failed.
 * @type {string | null}
 */
let token = null;

/**
 * Returns the address of a view. It includes the parameters that change how a session is read.
 * @param {string} view @param {Params} params
 */
export const apiUrl = (view, params) =>
  `api/v1/${view}?${queryString({ ...params, ...(params.session ? sessionParams() : {}), token })}`;

/**
 * Fetches the token that a shared link must carry, or null if the server needs none.
 * @returns {Promise<string | null>}
 */
export const tokenToShare = () =>
  fetch('token')
    .then((reply) => reply.json())
    .then((body) => (body.error ? linkToken : body.token))
    .catch(() => linkToken);

/** @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === 'AbortError';

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {'GET' | 'POST'} method @param {string} view @param {Params} params @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
async function request(method, view, params, signal) {
  if (embedded) {
    // As with a server, the answer comes after the caller has gone on.
    const answer = await embedded.answer(view, params);
    signal?.throwIfAborted();
    if (answer.error) throw new ApiError(answer.error.code, answer.error.message);
    return answer;
  }
  const sent = token;
  const reply = await fetch(apiUrl(view, params), { method, signal }).catch(() => null);
  const body = await reply?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!reply) throw new ApiError('unreachable', 'The server does not answer. Check that ridgeline is still running.');
  if (reply.ok && body) return body;
  if (reply.status === 401 && linkToken && !sent) {
    token = linkToken;
    return request(method, view, params, signal);
  }
  if (reply.status === 409 && method === 'GET') serverEvents.dispatchEvent(new Event('changed'));
  const { code = 'http', message = `The server's answer (status ${reply.status}) could not be read.` } =
    body?.error ?? {};
  throw new ApiError(code, message);
}

/**
 * Fetches a view. The promise never resolves once `signal` has aborted, so an old reply cannot overwrite a new one.
 * @param {string} view @param {Params} params @param {AbortSignal} [signal]
 */
export async function getJson(view, params, signal) {
  const body = await request('GET', view, params, signal);
  if (body.widened)
    serverEvents.dispatchEvent(new CustomEvent('widened', { detail: { widened: body.widened, signal } }));
  return body;
}

/**
 * Fetches a view for a form. What the reply widened is not reported, because it is not true of the page behind.
 * @param {string} view @param {Params} params
 */
export const getForForm = (view, params) => request('GET', view, params);

/** @param {string} action @param {Params} params */
export const postJson = (action, params) => request('POST', action, params);

/**
 * Returns a function that creates an abort signal and aborts the previous one, so that only the newest request
 * survives. Every signal also aborts with `parent`.
 * @param {AbortSignal} [parent]
 */
export function signalFactory(parent) {
  let controller = new AbortController();
  parent?.addEventListener('abort', () => controller.abort());
  return () => {
    controller.abort();
    controller = new AbortController();
    if (parent?.aborted) controller.abort();
    return controller.signal;
  };
}
